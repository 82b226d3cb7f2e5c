// The footprint of a sliding window: a square or a disk.
#pragma once

#include <cmath>

#include "kernels/entropy/shape.h"

namespace ladder::entropy {

// A line is a row or a column: both footprints are symmetric under transposition. Line i is at
// offset i - centre from the window's pixel.
struct Window {
  // Padding lines lie outside every image, and let a kernel process the lines in full groups.
  static constexpr int kPaddingLineCount = 8, kOutOfBoundsOffset = -2'100'000'000;

  Window(int window_size, bool is_disk) : side(window_size), centre(window_size / 2) {
    for (int i = 0; i < side; ++i) {
      const int half_chord = int(std::sqrt(centre * centre - (i - centre) * (i - centre)));
      first_offsets[i] = is_disk ? -half_chord : -centre;
      last_offsets[i] = is_disk ? half_chord : side - 1 - centre;
      area += last_offsets[i] - first_offsets[i] + 1;
    }
    for (int i = side; i < side + kPaddingLineCount; ++i)
      first_offsets[i] = last_offsets[i] = kOutOfBoundsOffset;
  }

  int side, centre, area = 0;
  // The first and last pixel of each line, relative to the window's pixel.
  int first_offsets[kMaxWindowSize + kPaddingLineCount] = {};
  int last_offsets[kMaxWindowSize + kPaddingLineCount] = {};
};

}  // namespace ladder::entropy
