#include "io/raster/raster.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "io/message.h"

namespace io {

using std::to_string;

std::string SampleType::get_name() const {
  return (kind == 'f' ? "float" : kind == 'u' ? "uint" : "int") + to_string(8 * byte_count);
}

SelectionError::SelectionError(const std::string& path, const std::string& description)
    : FileError(format_file_message(path, description)) {}

std::optional<Resolution> RasterInfo::get_display_resolution() const {
  if (!resolution || !orientation.is_transposed) return resolution;
  return Resolution{resolution->y, resolution->x, resolution->unit};
}

std::optional<GeoTransform> RasterInfo::get_display_geotransform() const {
  if (!geotransform) return {};
  GeoTransform result = *geotransform;
  for (const int axis : {0, 3}) {
    double &origin = result[axis], &x_step = result[axis + 1], &y_step = result[axis + 2];
    if (orientation.flips_x) origin += double(cols) * std::exchange(x_step, -x_step);
    if (orientation.flips_y) origin += double(rows) * std::exchange(y_step, -y_step);
    if (orientation.is_transposed) std::swap(x_step, y_step);
  }
  return result;
}

bool RasterInfo::has_display_grid(const GeoTransform& transform) const {
  const std::optional<GeoTransform> display_transform = get_display_geotransform();
  if (!display_transform) return true;
  const GeoTransform& expected = *display_transform;
  const double tolerance =
      std::min(std::hypot(expected[1], expected[4]), std::hypot(expected[2], expected[5])) / 2;
  for (const double x : {0.0, double(get_display_width())}) {
    for (const double y : {0.0, double(get_display_height())}) {
      const auto get_error = [&](int i) {
        return transform[i] - expected[i] + x * (transform[i + 1] - expected[i + 1]) +
               y * (transform[i + 2] - expected[i + 2]);
      };
      if (std::hypot(get_error(0), get_error(3)) > tolerance) return false;
    }
  }
  return true;
}

void RasterInfo::validate_size() const {
  if (std::max(rows, cols) <= kMaxRasterSide) return;
  throw_file_error(path, "is " + to_string(rows) + "x" + to_string(cols) +
                             "; the maximum width and height are " + to_string(kMaxRasterSide));
}

void RasterInfo::validate_decoder_bytes(double byte_count, const std::string& buffer_name) const {
  if (byte_count <= double(kMaxDecoderBytes)) return;
  throw_file_error(path, buffer_name + " requires a buffer of " +
                             to_string(int64_t(byte_count / 0x1p20)) + " MiB; the limit is 4 GiB");
}

int RasterInfo::select_channels(std::optional<int> channel, int64_t channel_count,
                                int color_count) {
  if (channel ? *channel >= channel_count : color_count == 0) {
    throw SelectionError(path, "has " + to_string(channel_count) +
                                   " channel(s); select one with --channel 0 to " +
                                   to_string(channel_count - 1));
  }
  const int first_channel = channel.value_or(0);
  is_rgb = !channel && color_count == 3;
  if (is_rgb) {
    add_note(note, "colour converted to luma");
  } else if (channel_count > 1) {
    add_note(note, "channel " + to_string(first_channel) + " of " + to_string(channel_count));
  }
  return first_channel;
}

int64_t RasterInfo::select_page(std::optional<int64_t> page, int64_t page_count) {
  const int64_t index = page.value_or(0);
  if (index >= page_count || (!page && page_count > 1)) {
    throw SelectionError(path, (page_count > 1 ? "is a stack of pages" : "has one page") +
                                   ("; select one with --page 0 to " + to_string(page_count - 1)));
  }
  if (page_count > 1) add_note(note, "page " + to_string(index) + " of " + to_string(page_count));
  return index;
}

}  // namespace io
