// The shared-memory table that converts the counts of the packed kernel to entropy.
#pragma once

#include "kernels/cuda/runtime.cuh"
#include "kernels/entropy/window_5x5.h"

namespace ladder::entropy::packed {

constexpr int kBlockThreads = 256;

// term(c) = (c / 25) log2(25 / c). With one copy in each of the 32 banks, the lookups of a warp
// have no bank conflicts, and the table takes 83 KB.
template <int kCopyCount>
struct TermTable {
  static constexpr int kValueCount = kMaxCount + 1, kVectorsPerEntry = kCopyCount / 4;
  // The strides of the two counts a and b, in bytes.
  static constexpr uint32_t kStrideA = kCopyCount * sizeof(float),
                            kStrideB = kValueCount * kStrideA;

  // [a + 26 b] is term(a) + term(b), for a + b <= 25.
  float4 pair_sums[kValueCount * kMaxCount + 1][kVectorsPerEntry];
  float2 border_factors[kValueCount];  // [n] is {25 / n, log2(25 / n)}

  // Each lane computes one value of a, and each warp one value of b at a time.
  __device__ void fill_entries() {
    const int a = threadIdx.x % kWarpSize;
    const float ratio = __fdividef(kMaxCount, max(a, 1));
    const float log_ratio = a == kMaxCount ? 0 : __log2f(ratio);
    const float term = a * (1.0f / kMaxCount) * log_ratio;
    if (threadIdx.x < kValueCount) border_factors[a] = {ratio, log_ratio};
#pragma unroll 1
    for (int b = threadIdx.x / kWarpSize; b < kValueCount; b += kBlockThreads / kWarpSize) {
      const float sum = term + __shfl_sync(kAllLanes, term, b);
#pragma unroll
      for (int i = 0; i < kVectorsPerEntry; ++i) {  // the XOR swizzle avoids bank conflicts
        if (a + b <= kMaxCount)
          pair_sums[a + kValueCount * b][i ^ a % kVectorsPerEntry] = {sum, sum, sum, sum};
      }
    }
  }

  // The shared-memory address of the calling thread's copy.
  __device__ uint32_t get_copy_address() const {
    return __cvta_generic_to_shared(pair_sums) + threadIdx.x % kCopyCount * sizeof(float);
  }

  // Sums the terms of four 8-bit counters, each of which includes `bias`.
  __device__ static float sum_terms(uint32_t copy_address, uint32_t counts, int bias) {
#if __CUDA_ARCH__ >= 610
    const uint32_t low_address = __dp2a_lo(kStrideA | kStrideB << 16, counts, copy_address);
    const uint32_t high_address = __dp2a_hi(kStrideA | kStrideB << 16, counts, copy_address);
#else
    const uint32_t low_address =
        kStrideA * (counts & 0xff) + kStrideB * (counts >> 8 & 0xff) + copy_address;
    const uint32_t high_address =
        kStrideA * (counts >> 16 & 0xff) + kStrideB * (counts >> 24) + copy_address;
#endif
    const auto load_entry = [=](uint32_t address) {
      return *static_cast<const float*>(
          __cvta_shared_to_generic(address - bias * (kStrideA + kStrideB)));
    };
    return load_entry(low_address) + load_entry(high_address);
  }

  // The terms assume 25 pixels. This converts their sum to the entropy of a clipped window. Two
  // levels give at least 0.24 bits, so a result below 0.1 is 0 with a rounding error.
  __device__ float correct_for_border(float sum, int pixel_count) const {
    const float entropy = sum * border_factors[pixel_count].x - border_factors[pixel_count].y;
    return entropy < 0.1f ? 0.0f : entropy;
  }
};

}  // namespace ladder::entropy::packed
