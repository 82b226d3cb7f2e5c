// A convolution is a matrix product: the weights (filters x reduction size) times the im2col matrix
// (reduction size x pixels), in which each column is the input window of one output pixel.
#pragma once

#include "kernels/conv/shape.h"

namespace ladder::conv {

// The coordinates of a column of the im2col matrix. `pixel_index` counts through the entire batch.
struct OutputPixel {
  __device__ OutputPixel(const Shape& shape, int64_t pixel_index)
      : image(pixel_index / shape.get_output_plane_size()) {
    const int64_t index_in_plane = pixel_index - image * shape.get_output_plane_size();
    y = index_in_plane / shape.out_width;
    x = index_in_plane - int64_t{y} * shape.out_width;
  }

  int image, y, x;
};

constexpr int64_t kInvalidOffset = -1;

// The index of a pixel's output for filter 0, or kInvalidOffset for a pixel past the last image.
__device__ inline int64_t get_output_offset(const Shape& shape, int64_t pixel_index) {
  const int64_t image = pixel_index / shape.get_output_plane_size();
  return image < shape.batch
             ? shape.out_at(image, 0, 0, 0) + (pixel_index - image * shape.get_output_plane_size())
             : kInvalidOffset;
}

}  // namespace ladder::conv
