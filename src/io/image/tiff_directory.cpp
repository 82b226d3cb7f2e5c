#include "io/image/tiff_directory.h"

#include <algorithm>

namespace io {

TiffDirectory::TiffDirectory(const InputFile& file, int64_t header_offset)
    : reader_{file,
              file.read_string(header_offset, 2) == "MM" ? std::endian::big : std::endian::little},
      header_offset_(header_offset),
      offset_bytes_(reader_.read_integer(header_offset + 2, 2) == 43 ? 8 : 4) {
  read_entries(reader_.read_integer(header_offset + offset_bytes_, offset_bytes_));
}

TiffDirectory TiffDirectory::read_directory(int64_t offset) const {
  TiffDirectory directory = *this;
  directory.read_entries(offset);
  return directory;
}

void TiffDirectory::read_entries(int64_t offset) {
  constexpr int64_t kMaxEntryCount = 4096;  // as in libtiff
  reader_.require_range(offset, header_offset_);
  offset_ = offset;
  const int64_t count = reader_.read_integer(header_offset_ + offset, get_entry_count_bytes());
  if (count < 1 || count > kMaxEntryCount)
    throw_file_error(reader_.file.get_path(),
                     "is corrupt: a TIFF directory has an invalid number of tags");
  entries_ = reader_.read_bytes(header_offset_ + offset + get_entry_count_bytes(),
                                count * get_entry_bytes());
}

int64_t TiffDirectory::read_next_offset() const {
  return reader_.read_integer(
      header_offset_ + offset_ + get_entry_count_bytes() + std::ssize(entries_), offset_bytes_);
}

// An entry is a tag, a type, a count, and the values if they fit or else their offset.
TiffDirectory::Field TiffDirectory::read_field(TiffTag tag) const {
  constexpr int kShort = 3, kLong = 4, kRational = 5, kSignedShort = 8, kSignedLong = 9,
                kLong8 = 16;
  for (size_t start = 0; start < entries_.size(); start += get_entry_bytes()) {
    const std::string_view entry = std::string_view(entries_).substr(start, get_entry_bytes());
    if (reader_.decode_integer(entry.substr(0, 2)) != int(tag)) continue;
    const int64_t type = reader_.decode_integer(entry.substr(2, 2));
    const int64_t count = reader_.decode_integer(entry.substr(4, offset_bytes_));
    reader_.require_range(0, count);
    const int integer_bytes = type == kLong8                                              ? 8
                              : type == kLong || type == kSignedLong || type == kRational ? 4
                              : type == kShort || type == kSignedShort                    ? 2
                                                                                          : 1;
    const int64_t byte_count = count * integer_bytes * (type == kRational ? 2 : 1);
    const std::string_view value = entry.substr(4 + offset_bytes_);
    if (byte_count <= offset_bytes_)
      return {std::string(value.substr(0, byte_count)), integer_bytes};
    const int64_t offset = reader_.decode_integer(value);
    reader_.require_range(offset, header_offset_);
    return {reader_.read_bytes(header_offset_ + offset, byte_count), integer_bytes};
  }
  return {};
}

// A rational is two integers.
std::vector<int64_t> TiffDirectory::read_integers(TiffTag tag) const {
  const auto [bytes, integer_bytes] = read_field(tag);
  std::vector<int64_t> values;
  for (size_t start = 0; start < bytes.size(); start += integer_bytes)
    values.push_back(reader_.decode_integer(std::string_view(bytes).substr(start, integer_bytes)));
  return values;
}

int64_t TiffDirectory::read_integer(TiffTag tag, int64_t default_value) const {
  const std::vector<int64_t> values = read_integers(tag);
  return values.empty() ? default_value : values[0];
}

std::string TiffDirectory::read_text(TiffTag tag) const {
  const std::string bytes = read_field(tag).bytes;
  return bytes.substr(0, bytes.find('\0'));
}

Orientation TiffDirectory::read_orientation() const {
  const int64_t code = read_integer(TiffTag::kOrientation, 1);
  return {.flips_x = code == 2 || code == 3 || code == 7 || code == 8,
          .flips_y = code == 3 || code == 4 || code == 6 || code == 7,
          .is_transposed = code >= 5 && code <= 8};
}

std::optional<Resolution> TiffDirectory::read_resolution() const {
  const auto read_rational = [&](TiffTag tag) {
    const std::vector<int64_t> terms = read_integers(tag);
    return terms.size() == 2 && terms[1] > 0 ? double(terms[0]) / double(terms[1]) : 0;
  };
  const double x = read_rational(TiffTag::kXResolution), y = read_rational(TiffTag::kYResolution);
  if (std::min(x, y) <= 0) return {};
  const int64_t unit = read_integer(TiffTag::kResolutionUnit, 2);
  return Resolution{x, y, unit == 2 ? "inch" : unit == 3 ? "cm" : ""};
}

bool TiffDirectory::has_uncompressed_strips() const {
  return read_integer(TiffTag::kCompression, 1) == 1 && read_integer(TiffTag::kFillOrder, 1) == 1 &&
         read_integer(TiffTag::kTileWidth, 0) == 0;
}

}  // namespace io
