#include "io/raster/array_raster.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "io/array.h"
#include "io/npy_header.h"
#include "io/raster/raw_raster.h"

namespace io {
namespace {

class TextRaster : public Raster {
 public:
  TextRaster(RasterInfo info, const ArrayReader& reader)
      : Raster(std::move(info)), values_(rows * cols) {
    reader.read_values(values_.data());
  }

  void advance_row() override { ++row_; }
  Scanline get_scanline(int /*channel*/) const override {
    return {reinterpret_cast<const char*>(&values_[row_ * cols]), sizeof(double)};
  }

 private:
  std::vector<double> values_;
  int64_t row_ = -1;
};

// Returns the shape as (pages, rows, cols, channels).
Shape expand_shape(const std::string& path, Shape shape, const RasterSelection& selection) {
  const std::string description =
      "is a " + std::to_string(shape.size()) + "D array (" + format_integer_list(shape) + ")";
  const bool has_page_axis = selection.page && shape.size() > 2;
  const bool has_channel_axis = selection.channel && shape.size() > (has_page_axis ? 3U : 2U);
  if (shape.size() == 1) shape.insert(shape.begin(), 1);
  if (!has_page_axis) shape.insert(shape.begin(), 1);
  if (!has_channel_axis) shape.push_back(1);

  // --channel on a 3xHxW array, or --page on an HxWx3 one, would select an image with a side of 3.
  constexpr int64_t kMaxColorCount = 4, kMinImageSide = 16;
  const auto is_color_axis = [](int64_t extent, int64_t height, int64_t width) {
    return extent <= kMaxColorCount && std::min(height, width) >= kMinImageSide;
  };
  if (shape.size() != 4 || is_color_axis(shape[1], shape[2], shape[3]) ||
      is_color_axis(shape[2], shape[0], shape[1])) {
    throw SelectionError(
        path, description + "; save one plane as a 2D array, or use local-entropy's --page N " +
                  "to index the first axis or --channel N to index the last");
  }
  return shape;
}

RawLayout make_npy_layout(const NpyHeader& header, const Shape& shape, int sample_bytes,
                          int64_t page, int channel) {
  std::array<int64_t, 4> strides{};
  int64_t stride = sample_bytes;
  for (int i = 0; i < 4; ++i) {
    const int axis = header.fortran_order ? i : 3 - i;
    strides[axis] = std::exchange(stride, stride * shape[axis]);
  }
  return {header.data_offset + page * strides[0] + channel * strides[3], strides[1], strides[2],
          header.dtype[0] == '>'};
}

}  // namespace

std::unique_ptr<Raster> open_array_raster(const std::string& path,
                                          const RasterSelection& selection) {
  const ArrayReader reader(path);  // validates the dtype, and the shape against the file's size
  const Shape shape = expand_shape(path, reader.get_shape(), selection);
  RasterInfo info;
  info.path = path;
  info.rows = shape[1];
  info.cols = shape[2];
  info.nodata = selection.nodata;
  info.note = reader.get_note();
  info.validate_size();
  const int64_t page = info.select_page(selection.page, shape[0]);
  const int channel = info.select_channels(selection.channel, shape[3], 1);

  const InputFile file(path);
  if (file.read_string(0, kNpyMagic.size()) != kNpyMagic) {
    info.type = {'f', sizeof(double)};
    return std::make_unique<TextRaster>(std::move(info), reader);
  }
  const NpyHeader header = read_npy_header(file);
  const char kind = header.dtype.end()[-2];
  info.type = {kind == 'b' ? 'u' : kind, header.dtype.back() - '0'};
  const RawLayout layout = make_npy_layout(header, shape, info.type.byte_count, page, channel);
  return std::make_unique<RawRaster>(std::move(info), layout);
}

}  // namespace io
