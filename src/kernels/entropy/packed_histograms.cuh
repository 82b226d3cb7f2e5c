// The histograms of one thread of the packed kernel, as counters that are packed into registers.
#pragma once

#include "kernels/cuda/ptx/integer.cuh"
#include "kernels/entropy/packed_loader.cuh"

namespace ladder::entropy::packed {

constexpr int kHalfCount = 2;  // levels 0 to 7 are in one register, and levels 8 to 15 in another

// Returns 1 << 4 * level for byte `byte_index` of `levels`: the histogram of one pixel, in sixteen
// 4-bit counters. It is 0 for a byte above 15, such as that of a pixel outside the image.
__device__ inline uint64_t make_pixel_histogram(uint32_t levels, int byte_index) {
#if __CUDA_ARCH__ >= 610
  return make_one_hot(__dp4a(levels, 4u << 8 * byte_index, 0u));
#else
  return make_one_hot(4 * (levels >> 8 * byte_index & 0xff));
#endif
}

// A counter changes by -5 to 5 from one row to the next. Adding a bias of 5 prevents a borrow from
// the adjacent counter. The bias accumulates until the end of a batch.
constexpr uint32_t kBias = kSide;

struct WindowHistograms {
  uint32_t row_counts[kSide][kColumnsPerThread][kHalfCount] = {};  // 4 bits, for each window row
  uint32_t even_counts[kColumnsPerThread][kHalfCount] = {};        // 8 bits, for the even levels
  uint32_t odd_counts[kColumnsPerThread][kHalfCount] = {};         // 8 bits, for the odd levels

  // Adds row `slot` of the batch, and removes the same row of the previous batch.
  __device__ void advance_row(int slot, const Batch& batch) {
#pragma unroll
    for (int half = 0; half < kHalfCount; ++half) {
      const auto count_pixel = [&](int i) {
        return uint32_t(make_pixel_histogram(batch.levels[slot][i / 4], i % 4) >> 32 * half);
      };
      uint32_t counts =
          count_pixel(0) + count_pixel(1) + count_pixel(2) + count_pixel(3) + count_pixel(4);
#pragma unroll
      for (int c = 0; c < kColumnsPerThread; ++c) {
        if (c > 0) counts += count_pixel(c + kSide - 1) - count_pixel(c - 1);
        const uint32_t deltas = counts - row_counts[slot][c][half] + kBias * 0x11111111;
        const uint32_t odd_deltas = deltas & 0xf0f0f0f0;
        row_counts[slot][c][half] = counts;
        even_counts[c][half] += deltas - odd_deltas;
        odd_counts[c][half] += odd_deltas >> 4;
      }
    }
  }

  __device__ void remove_bias() {
#pragma unroll
    for (int i = 0; i < kColumnsPerThread * kHalfCount; ++i) {
      even_counts[i / kHalfCount][i % kHalfCount] -= kSide * kBias * 0x01010101;
      odd_counts[i / kHalfCount][i % kHalfCount] -= kSide * kBias * 0x01010101;
    }
  }
};

}  // namespace ladder::entropy::packed
