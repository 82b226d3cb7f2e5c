// Entropy in fixed point, for the sliding kernels.
//
// If a window has n pixels, of which c have a given symbol, then n H = n log2 n - sum c log2 c. The
// sum is an integer that is updated as counts change. It therefore accumulates no rounding error,
// does not depend on the window's first position, and gives exactly 0 for a window of one symbol.
#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "kernels/entropy/window.h"
#include "kernels/support/rounding.h"

namespace ladder::entropy {

constexpr float kFixedPointUnit = 0x1p-26f;  // the smallest for which an increment fits in 32 bits

// While a window moves, a count can exceed the area by one line.
inline int get_table_size(const Window& window) { return window.area + window.side + 1; }

LADDER_HOST_DEVICE inline int64_t compute_c_log2_c(int count) {
  return count == 0 ? 0 : llround(count * log2(double(count)) / kFixedPointUnit);
}

struct Tables {
  explicit Tables(const Window& window) {
    for (int count = 0; count <= get_table_size(window); ++count) {
      totals.push_back(compute_c_log2_c(count));
      if (count > 0) increments.push_back(int32_t(totals[count] - totals[count - 1]));
    }
  }

  std::vector<int64_t> totals;      // [c] is c log2 c
  std::vector<int32_t> increments;  // [c] is totals[c + 1] - totals[c]
};

// `sum` is the sum of totals[c] over the symbols of a window of `pixel_count` pixels.
LADDER_HOST_DEVICE inline float entropy_of(const int64_t* totals, int pixel_count, int64_t sum) {
  return float(totals[pixel_count] - sum) * kFixedPointUnit / float(pixel_count);
}

}  // namespace ladder::entropy
