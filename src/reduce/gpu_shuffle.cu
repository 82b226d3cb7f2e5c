// Warp shuffles: the reduction tree in registers.
//
// Builds on:  gpu_sequential
// Bottleneck: Every level needs shared-memory loads and stores, and a block-wide barrier.
// Change:     The lanes of a warp read each other's registers. Each warp reduces its own values,
//             and after the one remaining barrier the first warp reduces the warps' sums.
// Threads:    One for two elements.
// Memory:     Registers, and one word of shared memory for each warp.

#include "reduce/common/multi_pass.cuh"

using namespace reduce;
using ladder::kWarpSize;

// Returns the warp's sum in lane 0.
__device__ float reduce_warp(float value) {
  for (int offset = kWarpSize / 2; offset > 0; offset /= 2)
    value += __shfl_down_sync(ladder::kAllLanes, value, offset);
  return value;
}

__global__ void sum_kernel(const float* in, float* block_sums, int64_t n) {
  __shared__ float warp_sums[kWarpSize];
  const unsigned tid = threadIdx.x;
  const int64_t first_index = int64_t{blockIdx.x} * 2 * blockDim.x + tid,
                second_index = first_index + blockDim.x;
  float sum = reduce_warp((first_index < n ? in[first_index] : 0) +
                          (second_index < n ? in[second_index] : 0));
  if (tid % kWarpSize == 0) warp_sums[tid / kWarpSize] = sum;
  __syncthreads();

  if (tid >= kWarpSize) return;
  sum = reduce_warp(tid < blockDim.x / kWarpSize ? warp_sums[tid] : 0);
  if (tid == 0) block_sums[blockIdx.x] = sum;
}

int main(int argc, char** argv) {
  return ladder::on_gpu<Job, MultiPassReduction<sum_kernel>>()
      .with(tree_block_setting())
      .run(argc, argv);
}
