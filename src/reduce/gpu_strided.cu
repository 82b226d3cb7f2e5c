// The same tree, with contiguous active threads.
//
// Builds on:  gpu_divergent
// Bottleneck: A warp with one active lane takes as long as a full warp, and most warps have one.
// Change:     The lowest-numbered threads do the additions, so a warp is fully active or inactive
//             until fewer than 32 additions remain.
// Threads:    One for two elements. All are active, then the first half, then the first quarter.
// Memory:     Shared memory. Adjacent lanes access words 2, 4, 8... apart: bank conflicts.

#include "reduce/common/multi_pass.cuh"

using namespace reduce;

__global__ void sum_kernel(const float* in, float* block_sums, int64_t n) {
  __shared__ float partial_sums[2048];
  const unsigned tid = threadIdx.x, segment_size = 2 * blockDim.x;
  const int64_t first_index = int64_t{blockIdx.x} * segment_size + tid,
                second_index = first_index + blockDim.x;
  partial_sums[tid] = first_index < n ? in[first_index] : 0;
  partial_sums[tid + blockDim.x] = second_index < n ? in[second_index] : 0;
  __syncthreads();

  for (unsigned stride = 1; stride < segment_size; stride *= 2) {
    const unsigned index = 2 * stride * tid;
    if (index < segment_size) partial_sums[index] += partial_sums[index + stride];
    __syncthreads();
  }
  if (tid == 0) block_sums[blockIdx.x] = partial_sums[0];
}

int main(int argc, char** argv) {
  return ladder::on_gpu<Job, MultiPassReduction<sum_kernel>>()
      .with(tree_block_setting())
      .run(argc, argv);
}
