// The case for which the SIMD and packed kernels are specialized: a 5x5 window and 16 levels.
#pragma once

#include <cstdint>

#include "kernels/entropy/shape.h"
#include "kernels/support/rounding.h"

namespace ladder::entropy {

constexpr int kLevelBits = 4, kLevelCount = 1 << kLevelBits;
constexpr int kRadius = 2, kSide = 2 * kRadius + 1, kMaxCount = kSide * kSide;

constexpr Shape make_5x5_shape(int rows, int cols) { return {rows, cols, kSide, kLevelBits}; }

constexpr bool is_5x5_shape(const Shape& shape) {
  return shape.window_size == kSide && shape.bit_depth == kLevelBits;
}

struct LevelImage {
  const uint8_t* input;
  float* output;
  int rows, cols;
};

// The length of the window around `index` after it is clipped to an axis of `extent` pixels.
LADDER_HOST_DEVICE constexpr int get_clipped_side(int index, int extent) {
  const auto clamp_to_radius = [](unsigned distance) {
    return distance < kRadius ? distance : kRadius;
  };
  return int(clamp_to_radius(index) + 1 + clamp_to_radius(extent - 1 - index));
}

}  // namespace ladder::entropy
