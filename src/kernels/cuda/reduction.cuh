// Warp-wide and block-wide sums, for the kernels in which they are not the lesson.
#pragma once

#include "kernels/cuda/runtime.cuh"

namespace ladder {

// A butterfly reduction, which returns the sum in every lane.
__device__ inline float sum_over_warp(float value) {
  for (int lane_mask = kWarpSize / 2; lane_mask > 0; lane_mask /= 2)
    value += __shfl_xor_sync(kAllLanes, value, lane_mask);
  return value;
}

// Returns the sum in thread 0. The block must be 1D, with a multiple of 32 threads.
__device__ inline float sum_over_block(float value) {
  __shared__ float warp_sums[kWarpSize];
  value = sum_over_warp(value);
  __syncthreads();  // a previous call may still be reading warp_sums
  if (threadIdx.x % kWarpSize == 0) warp_sums[threadIdx.x / kWarpSize] = value;
  __syncthreads();
  if (threadIdx.x >= kWarpSize) return 0;
  return sum_over_warp(threadIdx.x < blockDim.x / kWarpSize ? warp_sums[threadIdx.x] : 0);
}

}  // namespace ladder
