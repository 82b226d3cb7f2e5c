// mma.sync with float16 operands and float32 accumulators. All 32 lanes of a warp must execute it.
//
// With row = lane / 4 and pair = lane % 4, a lane holds two adjacent float16 values in each register:
//   a.x, a.y       rows row and row + 8 of a 16 x 8 block of A, at k = 2 * pair and 2 * pair + 1
//   b              column row of an 8 x 8 block of B, at the same two values of k
//   accumulators   rows row and row + 8 of the 16 x 8 result, at columns 2 * pair and 2 * pair + 1
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

namespace ladder {

// accumulators += a * b. It needs compute capability 7.5.
__device__ inline void mma_m16n8k8(float (&accumulators)[4], uint2 a, uint32_t b) {
  asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, "
      "{%0,%1,%2,%3};"
      : "+f"(accumulators[0]), "+f"(accumulators[1]), "+f"(accumulators[2]), "+f"(accumulators[3])
      : "r"(a.x), "r"(a.y), "r"(b));
}

// accumulators += a0 * b.x + a1 * b.y. It needs compute capability 8.0.
__device__ inline void mma_m16n8k16(float (&accumulators)[4], uint2 a0, uint2 a1, uint2 b) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
      "{%0,%1,%2,%3};"
      : "+f"(accumulators[0]), "+f"(accumulators[1]), "+f"(accumulators[2]), "+f"(accumulators[3])
      : "r"(a0.x), "r"(a0.y), "r"(a1.x), "r"(a1.y), "r"(b.x), "r"(b.y));
}

}  // namespace ladder
