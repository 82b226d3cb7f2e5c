#include "kernels/entropy/shape.h"

#include "kernels/support/errors.h"
#include "kernels/support/rounding.h"

namespace ladder::entropy {

void validate_shape(const Shape& shape) {
  const auto require_range = [](const char* parameter_name, int value, int max_value) {
    if (value >= 1 && value <= max_value) return;
    throw InvalidArgumentError(
        format_text("%s must be from 1 to %d, got %d", parameter_name, max_value, value));
  };
  require_range("rows", shape.rows, kMaxExtent);
  require_range("cols", shape.cols, kMaxExtent);
  require_range("window_size", shape.window_size, kMaxWindowSize);
  if (shape.bit_depth != 4 && shape.bit_depth != 8 && shape.bit_depth != 16) {
    throw InvalidArgumentError(
        format_text("bit_depth must be 4, 8 or 16, got %d", shape.bit_depth));
  }
}

}  // namespace ladder::entropy
