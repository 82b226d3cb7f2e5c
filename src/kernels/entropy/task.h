// The arguments of the sliding kernels.
#pragma once

#include <cstdint>

#include "kernels/entropy/shape.h"
#include "kernels/support/rounding.h"

namespace ladder::entropy {

// The members of a Task that a plan depends on.
struct TaskShape {
  int height, width;
  uint32_t symbol_count;
};

// Specifies the entropy around each pixel of a rectangle of the input. The values from 0 to
// symbols - 1 are counted. The value `symbols` marks a missing pixel, which is not counted and
// whose own output is NaN. Larger values are not allowed.
template <class Symbol>
struct Task {
  const Symbol* in;
  int rows, cols;
  uint32_t symbols;

  int top, left, height, width;  // the rectangle
  float* out;
  int64_t out_stride;  // in elements

  TaskShape get_shape() const { return {height, width, symbols}; }
};

inline TaskShape make_task_shape(const Shape& shape) {
  return {shape.rows, shape.cols, 1u << shape.bit_depth};
}

// The task that covers a full image.
template <class Symbol>
Task<Symbol> make_task(const Shape& shape, const Arguments& arguments) {
  return {.in = static_cast<const Symbol*>(arguments.input),
          .rows = shape.rows,
          .cols = shape.cols,
          .symbols = 1u << shape.bit_depth,
          .top = 0,
          .left = 0,
          .height = shape.rows,
          .width = shape.cols,
          .out = arguments.output,
          .out_stride = shape.cols};
}

// ---- Symbol types for input that has not been validated -----------------------------------------

// The low 4 bits of a byte, so that no value indexes past a histogram of 16 bins.
struct MaskedUint4 {
  uint8_t byte;
  LADDER_HOST_DEVICE operator uint32_t() const { return byte & 15; }
};

}  // namespace ladder::entropy
