// Local entropy: for each pixel, the Shannon entropy in bits of the square window around it. Only
// the pixels inside the image are counted.
#pragma once

#include <compare>

namespace ladder::entropy {

constexpr int kMaxWindowSize = 255;  // the largest for which a count fits in 16 bits

struct Shape {
  int rows, cols;
  // A window starts window_size / 2 pixels above and to the left of its pixel.
  int window_size;
  // 4 or 8 for uint8_t pixels, and 16 for uint16_t pixels. If bit_depth is 4, a pixel above 15
  // makes the entropy of the windows that contain it unspecified, and has no other effect.
  int bit_depth;

  auto operator<=>(const Shape&) const = default;
};

// Both arrays are row-major, without padding. `input` can have any alignment.
struct Arguments {
  const void* input;
  float* output;
};

// Throws InvalidArgumentError.
void validate_shape(const Shape& shape);

}  // namespace ladder::entropy
