#include "io/image/container_metadata.h"

#include "io/image/tiff_directory.h"

namespace io {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kExifPrefix = "Exif\0\0"sv;

[[noreturn]] void throw_animation_error(const InputFile& file) {
  throw_file_error(file.get_path(),
                   "is an animation; save one frame, or the frames as a TIFF stack of pages");
}

void read_exif(const InputFile& file, int64_t offset, ContainerMetadata& metadata) {
  if (file.read_string(offset, kExifPrefix.size()) == kExifPrefix) offset += kExifPrefix.size();
  try {
    const TiffDirectory directory(file, offset);
    metadata.orientation = directory.read_orientation();
    if (!metadata.resolution || metadata.resolution->unit.empty())
      metadata.resolution = directory.read_resolution();
  } catch (const FileError&) {  // NOLINT(bugprone-empty-catch): viewers ignore corrupt EXIF too
  }
}

// The two densities are adjacent integers of `field_bytes` each.
std::optional<Resolution> read_density(const BinaryReader& reader, int64_t offset, int field_bytes,
                                       const std::string& unit) {
  const auto x = double(reader.read_integer(offset, field_bytes));
  const auto y = double(reader.read_integer(offset + field_bytes, field_bytes));
  if (x == 0 || y == 0 || (unit.empty() && x == y)) return {};
  return unit == "m" ? Resolution{x / 100, y / 100, "cm"} : Resolution{x, y, unit};
}

ContainerMetadata read_png(const InputFile& file) {
  const BinaryReader reader{file, std::endian::big};
  ContainerMetadata metadata;
  for (int64_t offset = 8;;) {  // a chunk is a length, a type, the data and a CRC
    const std::string header = reader.read_bytes(offset, 8), type = header.substr(4);
    const int64_t data_offset = offset + 8;
    offset = data_offset + reader.decode_integer(header.substr(0, 4)) + 4;
    reader.require_range(offset, 0);
    if (type == "IEND") return metadata;
    if (type == "acTL") throw_animation_error(file);
    if (type == "IHDR") metadata.is_interlaced = reader.read_integer(data_offset + 12, 1) != 0;
    if (type == "eXIf") read_exif(file, data_offset, metadata);
    if (type == "pHYs")
      metadata.resolution =
          read_density(reader, data_offset, 4, reader.read_integer(data_offset + 8, 1) ? "m" : "");
  }
}

ContainerMetadata read_jpeg(const InputFile& file) {
  constexpr int kFirstMarker = 0xFFC0, kStartOfScan = 0xFFDA, kJfif = 0xFFE0, kExif = 0xFFE1;
  const BinaryReader reader{file, std::endian::big};
  ContainerMetadata metadata;
  int64_t offset = 2, exif_offset = 0;
  for (int64_t marker = 0; (marker = reader.read_integer(offset, 2)) != kStartOfScan;) {
    if (marker < kFirstMarker || marker == 0xFFFF) {  // padding between segments
      ++offset;
      continue;
    }
    const int64_t data_offset = offset + 4;
    if (marker == kJfif && file.read_string(data_offset, 5) == "JFIF\0"sv) {
      const int64_t unit = reader.read_integer(data_offset + 7, 1);
      metadata.resolution = read_density(reader, data_offset + 8, 2,
                                         unit == 1   ? "inch"
                                         : unit == 2 ? "cm"
                                                     : "");
    }
    // Viewers use the first EXIF segment.
    if (marker == kExif && exif_offset == 0 &&
        file.read_string(data_offset, kExifPrefix.size()) == kExifPrefix)
      exif_offset = data_offset;
    offset += 2 + reader.read_integer(offset + 2, 2);
  }
  if (exif_offset != 0) read_exif(file, exif_offset, metadata);
  return metadata;
}

ContainerMetadata read_webp(const InputFile& file) {
  const BinaryReader reader{file, std::endian::little};
  ContainerMetadata metadata;
  const int64_t end = 8 + reader.read_integer(4, 4);
  reader.require_range(0, end);
  for (int64_t offset = 12; offset < end;) {  // a chunk is a type, a length and 2-aligned data
    const std::string type = reader.read_bytes(offset, 4);
    if (type == "ANIM") throw_animation_error(file);
    if (type == "EXIF") read_exif(file, offset + 8, metadata);
    offset += 8 + (reader.read_integer(offset + 4, 4) + 1) / 2 * 2;
  }
  return metadata;
}

// GDAL ignores the frames that are smaller than the first, which in most animations are all the
// other frames.
void validate_gif_frame_count(const InputFile& file) {
  const BinaryReader reader{file, std::endian::little};
  const auto get_palette_bytes = [&](int64_t flags_offset) {
    const int64_t flags = reader.read_integer(flags_offset, 1);
    return flags & 0x80 ? 6 << (flags & 7) : 0;
  };
  int64_t offset = 13 + get_palette_bytes(10), frame_count = 0;
  for (int64_t type = 0; (type = reader.read_integer(offset, 1)) != ';';) {
    if (type == ',' && ++frame_count > 1) throw_animation_error(file);
    offset += type == ',' ? 11 + get_palette_bytes(offset + 9) : 2;
    while (const int64_t length = reader.read_integer(offset++, 1)) offset += length;
  }
}

ContainerMetadata read_bmp(const InputFile& file) {
  constexpr int kInfoHeaderBytes = 40;  // the older, shorter header has no resolution
  const BinaryReader reader{file, std::endian::little};
  ContainerMetadata metadata;
  if (reader.read_integer(14, 4) >= kInfoHeaderBytes)
    metadata.resolution = read_density(reader, 38, 4, "m");
  return metadata;
}

}  // namespace

ContainerMetadata read_container_metadata(const std::string& path, const std::string& driver) {
  const InputFile file(path);
  if (driver == "PNG") return read_png(file);
  if (driver == "JPEG") return read_jpeg(file);
  if (driver == "WEBP") return read_webp(file);
  if (driver == "BMP") return read_bmp(file);
  if (driver == "GIF") validate_gif_frame_count(file);
  return {};
}

}  // namespace io
