// Represents a float32 value as the sum of two TF32 values. TF32 has 11 significant bits, so the
// pair keeps the leading 22.
//
// Each value is multiplied by 2^23, so that neither part is subnormal. If that overflows, the sum
// becomes Inf or NaN, as it does for a non-finite input, and must be recomputed in float32.
#pragma once

#include "kernels/conv/heuristics.h"

namespace ladder::conv {

constexpr float kTf32Scale = 0x1p23f;

// Veltkamp's splitting: adding the value to 2^13 times itself rounds off its last 13 bits.
__device__ inline void split_into_tf32(float value, float& high, float& low) {
  high = fmaf(value, -0x1p13f * kTf32Scale, __fmul_rn(value, (0x1p13f + 1) * kTf32Scale));
  low = fmaf(value, kTf32Scale, -high);
}

// Removes the scale of both operands. Returns false if the sums must be recomputed in float32.
template <int kCount>
__device__ bool unscale_sums(float (&sums)[kCount], int reduction_size) {
  bool are_valid = reduction_size >= kMinTf32ReductionSize;
#pragma unroll
  for (float& sum : sums) {
    sum *= 1 / (kTf32Scale * kTf32Scale);
    are_valid &= fabsf(sum) < 0x1p81f;
  }
  return are_valid;
}

}  // namespace ladder::conv
