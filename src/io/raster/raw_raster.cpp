#include "io/raster/raw_raster.h"

#include <algorithm>
#include <utility>

namespace io {
namespace {

constexpr int64_t kReadBytes = 1 << 20;
// In column-major order each column requires a separate read, so many more rows are buffered.
constexpr int64_t kColumnMajorBufferBytes = 64 << 20;

}  // namespace

RawRaster::RawRaster(RasterInfo info, RawLayout layout)
    : Raster(std::move(info)),
      file_(path),
      layout_(layout),
      pixel_bytes_(type.byte_count * (is_rgb ? 3 : 1)) {}

void RawRaster::advance_row() {
  if (++row_ < first_buffered_row_ + buffered_row_count_) return;
  first_buffered_row_ = row_;
  layout_.row_stride >= layout_.column_stride ? read_row_major() : read_column_major();
  if (!layout_.is_big_endian) return;
  for (auto sample = buffer_.begin(); sample != buffer_.end(); sample += type.byte_count)
    std::reverse(sample, sample + type.byte_count);
}

Scanline RawRaster::get_scanline(int channel) const {
  return {&buffer_[(row_ - first_buffered_row_) * layout_.row_stride + channel * type.byte_count],
          buffer_column_stride_};
}

void RawRaster::read_row_major() {
  const auto [offset, row_stride, column_stride, is_big_endian] = layout_;
  buffered_row_count_ = std::clamp<int64_t>(kReadBytes / row_stride, 1, rows - row_);
  buffer_column_stride_ = column_stride;
  buffer_.resize((buffered_row_count_ - 1) * row_stride + (cols - 1) * column_stride +
                 pixel_bytes_);
  file_.read_bytes(offset + row_ * row_stride, buffer_.data(), buffer_.size());
}

// One read covers many short columns, including the rows that are not buffered.
void RawRaster::read_column_major() {
  const auto [offset, row_stride, column_stride, is_big_endian] = layout_;
  buffered_row_count_ =
      std::clamp<int64_t>(kColumnMajorBufferBytes / (cols * row_stride), 1, rows - row_);
  const int64_t column_bytes = (buffered_row_count_ - 1) * row_stride + pixel_bytes_;
  const int64_t columns_per_read = column_stride < 4096 ? kReadBytes / column_stride : 1;
  buffer_column_stride_ = column_bytes;
  buffer_.resize(cols * column_bytes);
  std::vector<char> chunk;
  for (int64_t x = 0; x < cols; x += columns_per_read) {
    const int64_t column_count = std::min(columns_per_read, cols - x);
    chunk.resize((column_count - 1) * column_stride + column_bytes);
    file_.read_bytes(offset + x * column_stride + row_ * row_stride, chunk.data(), chunk.size());
    for (int64_t i = 0; i < column_count; ++i)
      std::copy_n(&chunk[i * column_stride], column_bytes, &buffer_[(x + i) * column_bytes]);
  }
}

}  // namespace io
