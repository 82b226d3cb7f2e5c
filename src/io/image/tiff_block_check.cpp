// needs: gdal zlib

#include "io/image/tiff_block_check.h"

#include <cpl_conv.h>
#include <cpl_error.h>
#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace io {
namespace {

using enum TiffTag;

double count_expected_blocks(const TiffDirectory& directory) {
  const auto read_size = [&](TiffTag tag, int64_t default_value) {
    return std::max<int64_t>(directory.read_integer(tag, default_value), 1);
  };
  const int64_t width = read_size(kWidth, 1), height = read_size(kHeight, 1);
  return std::ceil(double(width) / double(read_size(kTileWidth, width))) *
         std::ceil(double(height) /
                   double(read_size(kTileHeight, read_size(kRowsPerStrip, height)))) *
         double(directory.has_separate_planes() ? read_size(kSamplesPerPixel, 1) : 1);
}

constexpr int64_t kInputBytes = 1 << 20, kOutputBytes = 4 << 20;

bool has_valid_checksum(const InputFile& file, int64_t offset, int64_t byte_count, Bytef* input,
                        Bytef* output, const std::stop_token& stop_token) {
  // GDAL's inflate (libdeflate) is several times as fast as zlib, but needs the block to fit.
  if (byte_count <= kInputBytes) {
    file.read_bytes(offset, input, byte_count);
    size_t output_size = 0;
    if (CPLZLibInflate(input, byte_count, output, kOutputBytes, &output_size) != nullptr)
      return true;
  }
  z_stream stream{};
  int status = inflateInit(&stream);
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> stream_owner(&stream, inflateEnd);
  for (const int64_t end = offset + byte_count; status == Z_OK && !stop_token.stop_requested();) {
    if (stream.avail_in == 0) {
      stream.next_in = input;
      stream.avail_in = uInt(std::min(end - offset, kInputBytes));
      file.read_bytes(offset, input, stream.avail_in);
      offset += stream.avail_in;
    }
    stream.next_out = output;
    stream.avail_out = kOutputBytes;
    status = inflate(&stream, Z_NO_FLUSH);
  }
  return status == Z_STREAM_END;
}

void verify_checksums(const std::string& path, const std::vector<int64_t>& offsets,
                      const std::vector<int64_t>& byte_counts, const std::stop_token& stop_token) {
  const CPLErrorHandlerPusher quiet_errors(CPLQuietErrorHandler);
  const InputFile file(path);
  const auto input = std::make_unique_for_overwrite<Bytef[]>(kInputBytes);
  const auto output = std::make_unique_for_overwrite<Bytef[]>(kOutputBytes);
  for (size_t block_index = 0; block_index < offsets.size() && !stop_token.stop_requested();
       ++block_index) {
    if (byte_counts[block_index] > 0 &&
        !has_valid_checksum(file, offsets[block_index], byte_counts[block_index], input.get(),
                            output.get(), stop_token))
      throw_file_error(path, "is corrupt: a Deflate strip or tile fails its checksum");
  }
}

}  // namespace

TiffBlockCheck::TiffBlockCheck(const TiffDirectory& directory) {
  const std::string& path = directory.get_reader().file.get_path();
  const auto read_block_field = [&](TiffTag tile_tag, TiffTag strip_tag) {
    std::vector<int64_t> values = directory.read_integers(tile_tag);
    return values.empty() ? directory.read_integers(strip_tag) : values;
  };
  std::vector<int64_t> offsets = read_block_field(kTileOffsets, kStripOffsets);
  std::vector<int64_t> byte_counts = read_block_field(kTileByteCounts, kStripByteCounts);
  if (double(offsets.size()) < count_expected_blocks(directory))
    throw_file_error(path, "is corrupt: its header implies more strips or tiles than it lists");
  if (byte_counts.size() < offsets.size()) return;  // libtiff estimates them, or reports an error

  for (size_t block_index = 0; block_index < offsets.size(); ++block_index) {
    directory.get_reader().require_range(offsets[block_index], byte_counts[block_index]);
    // A sparse file omits a block of nodata by setting both to 0.
    if ((byte_counts[block_index] == 0) != (offsets[block_index] == 0))
      throw_file_error(path, "is corrupt: a strip or tile has no offset or no length");
  }

  constexpr int kDeflate = 8, kLegacyDeflate = 32946;
  const int64_t compression = directory.read_integer(kCompression, 1);
  if (!directory.has_uncompressed_strips() && std::ranges::max(byte_counts) > kMaxDecoderBytes)
    throw_file_error(path, "has a compressed strip or tile larger than 4 GiB");
  if ((compression == kDeflate || compression == kLegacyDeflate) &&
      directory.read_integer(kFillOrder, 1) == 1) {
    checksums_ = std::async(std::launch::async, verify_checksums, path, std::move(offsets),
                            std::move(byte_counts), stop_source_.get_token());
  }
}

void TiffBlockCheck::wait_for_checksums() {
  if (checksums_.valid()) checksums_.get();
}

}  // namespace io
