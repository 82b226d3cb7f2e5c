// 2D convolution as deep-learning libraries define it, with no flip of the filter and no bias:
//
//   output[n][f][y][x] = sum over c, dy, dx of
//       weights[f][c][dy][dx] * input[n][c][y * stride - pad + dy][x * stride - pad + dx]
//
// The input is 0 outside its bounds. If a weight is Inf or NaN, it is unspecified whether its
// products with that padding are NaN or are omitted.
#pragma once

#include <cinttypes>
#include <compare>
#include <cstdint>
#include <initializer_list>

#include "kernels/support/errors.h"
#include "kernels/support/rounding.h"

namespace ladder::conv {

// Contiguous arrays: the input and the output are NCHW, and the weights are KCRS.
struct Arguments {
  const float *input, *weights;
  float* output;
};

// The validated dimensions of a convolution, which make_shape() constructs.
struct Shape {
  int batch, channels, height, width, filters, kernel, stride, pad;
  int out_height, out_width;

  auto operator<=>(const Shape&) const = default;

  // The number of products in one output element, which is the K of the equivalent GEMM.
  LADDER_HOST_DEVICE int get_reduction_size() const { return channels * kernel * kernel; }
  LADDER_HOST_DEVICE int64_t get_input_plane_size() const { return int64_t{height} * width; }
  LADDER_HOST_DEVICE int64_t get_output_plane_size() const {
    return int64_t{out_height} * out_width;
  }
  // The output pixels of the entire batch, which is the N of the equivalent GEMM.
  LADDER_HOST_DEVICE int64_t get_pixel_count() const { return batch * get_output_plane_size(); }

  int64_t get_input_count() const { return in_at(batch, 0, 0, 0); }
  int64_t get_weight_count() const { return weight_at(filters, 0); }
  int64_t get_output_count() const { return out_at(batch, 0, 0, 0); }

  // The input row or column at which the window of an output row or column starts.
  LADDER_HOST_DEVICE int origin(int output_coordinate) const {
    return output_coordinate * stride - pad;
  }
  // False in the padding. A negative coordinate converts to an unsigned value above every extent.
  LADDER_HOST_DEVICE bool inside(int y, int x) const {
    return unsigned(y) < unsigned(height) && unsigned(x) < unsigned(width);
  }

  // The index of an element in each of the three arrays.
  LADDER_HOST_DEVICE int64_t in_at(int image, int channel, int y, int x) const {
    return (int64_t{image} * channels + channel) * get_input_plane_size() + int64_t{y} * width + x;
  }
  LADDER_HOST_DEVICE int64_t weight_at(int filter, int channel, int dy = 0, int dx = 0) const {
    return int64_t{filter} * get_reduction_size() + (channel * kernel + dy) * kernel + dx;
  }
  LADDER_HOST_DEVICE int64_t out_at(int image, int filter, int y, int x) const {
    return (int64_t{image} * filters + filter) * get_output_plane_size() + int64_t{y} * out_width +
           x;
  }
};

// ---- Validation ---------------------------------------------------------------------------------

struct ShapeParameters {
  int64_t batch, channels, height, width, filters, kernel_size, stride, padding;
};

// The largest kernel size, stride and padding. It keeps input coordinates within `int`, and an
// offset within a filter in 15 bits.
constexpr int kMaxFilterExtent = 32767;

struct ParameterRange {
  int64_t min_value, max_value;
};

constexpr ParameterRange kExtentRange{1, kMaxExtent}, kFilterRange{1, kMaxFilterExtent},
    kPaddingRange{0, kMaxFilterExtent};

inline int validate_parameter(const char* name, int64_t value, ParameterRange range) {
  if (value >= range.min_value && value <= range.max_value) return int(value);
  throw InvalidArgumentError(format_text("%s must be from %" PRId64 " to %" PRId64 ", got %" PRId64,
                                         name, range.min_value, range.max_value, value));
}

// `extents` are positive, and `expression` names them.
inline void validate_product(const char* expression, std::initializer_list<int> extents,
                             int64_t max_product) {
  int64_t quotient = max_product;
  for (const int extent : extents) quotient /= extent;
  if (quotient > 0) return;
  std::string factors;
  for (const int extent : extents) factors += format_text(factors.empty() ? "%d" : " x %d", extent);
  throw InvalidArgumentError(format_text("%s must be at most %" PRId64 ", got %s", expression,
                                         max_product, factors.c_str()));
}

// Throws InvalidArgumentError, with the name and the value of an invalid parameter.
inline Shape make_shape(const ShapeParameters& parameters) {
  Shape shape{};
  shape.batch = validate_parameter("batch", parameters.batch, kExtentRange);
  shape.channels = validate_parameter("channels", parameters.channels, kExtentRange);
  shape.height = validate_parameter("height", parameters.height, kExtentRange);
  shape.width = validate_parameter("width", parameters.width, kExtentRange);
  shape.filters = validate_parameter("filters", parameters.filters, kExtentRange);
  shape.kernel = validate_parameter("kernel_size", parameters.kernel_size, kFilterRange);
  shape.stride = validate_parameter("stride", parameters.stride, kFilterRange);
  shape.pad = validate_parameter("padding", parameters.padding, kPaddingRange);

  const int padded_height = shape.height + 2 * shape.pad,
            padded_width = shape.width + 2 * shape.pad;
  if (shape.kernel > padded_height || shape.kernel > padded_width) {
    throw InvalidArgumentError(format_text("kernel_size %d is larger than the padded input, %dx%d",
                                           shape.kernel, padded_height, padded_width));
  }
  shape.out_height = (padded_height - shape.kernel) / shape.stride + 1;
  shape.out_width = (padded_width - shape.kernel) / shape.stride + 1;

  constexpr int64_t kMaxElementCount = INT64_MAX / sizeof(float);
  validate_product("channels x kernel_size x kernel_size",
                   {shape.channels, shape.kernel, shape.kernel}, kMaxExtent);
  validate_product("batch x channels x height x width",
                   {shape.batch, shape.channels, shape.height, shape.width}, kMaxElementCount);
  validate_product("filters x channels x kernel_size x kernel_size",
                   {shape.filters, shape.channels, shape.kernel, shape.kernel}, kMaxElementCount);
  validate_product("batch x filters x output height x output width",
                   {shape.batch, shape.filters, shape.out_height, shape.out_width},
                   kMaxElementCount);
  return shape;
}

}  // namespace ladder::conv
