// Uncompressed samples at constant strides: a .npy, or a plane of a contiguous TIFF stack.
#pragma once

#include <vector>

#include "io/input_file.h"
#include "io/raster/raster.h"

namespace io {

// The offset and the strides are in bytes. The channels of an RGB pixel are adjacent.
struct RawLayout {
  int64_t offset, row_stride, column_stride;
  bool is_big_endian;
};

class RawRaster : public Raster {
 public:
  RawRaster(RasterInfo info, RawLayout layout);

  void advance_row() override;
  Scanline get_scanline(int channel) const override;
  void skip_rows(int64_t row_count) override { row_ += row_count; }

 private:
  void read_row_major();
  void read_column_major();

  InputFile file_;
  RawLayout layout_;
  int64_t pixel_bytes_;
  std::vector<char> buffer_;
  int64_t buffer_column_stride_ = 0;
  int64_t row_ = -1, first_buffered_row_ = 0, buffered_row_count_ = 0;
};

}  // namespace io
