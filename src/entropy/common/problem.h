// Local entropy: for each element of an array of levels 0..15, the Shannon entropy in bits of the
// 5x5 window centred on it. Only the elements inside the array are counted.
//
// With n elements in the window, c of them at each level:
//
//   H = -sum (c/n) log2(c/n) = (n log2 n - sum c log2 c) / n
//
// Both c and n are integers up to 25, so no other logarithm is ever needed.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "harness/version.h"
#include "kernels/support/rounding.h"

namespace entropy {

constexpr int kLevels = 16;
constexpr int kRadius = 2;
constexpr int kSide = 2 * kRadius + 1;
constexpr int kMaxCount = kSide * kSide;

// The 2D block shapes of a sweep.
inline const std::vector<std::string> kTileBlocks = {"1x32", "4x4",  "8x8",   "8x32", "16x16",
                                                     "32x1", "32x8", "32x32", "256x1"};

// The argument of a version. Both arrays are row-major, without padding.
struct Job {
  explicit Job(const ladder::Context& context);
  static const ladder::Problem& problem();

  int rows, cols;
  const uint8_t* in;  // in the memory of the device that the version runs on
  float* out;
  ladder::Block block;
  ladder::Params settings;

  // For a version that copies the arrays itself.
  const uint8_t* host_in;
  uint8_t* upload_to;  // a writable pointer to `in`
  float* host_out;
};

}  // namespace entropy
