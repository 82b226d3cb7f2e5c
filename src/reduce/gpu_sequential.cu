// Sequential addressing: each level adds the upper half of the partial sums to the lower half.
//
// Builds on:  gpu_strided
// Bottleneck: Words a power of two apart share banks, so a warp's accesses are serialized.
// Change:     Start with the largest stride, so that adjacent lanes access adjacent words.
// Threads:    As gpu_strided.
// Memory:     Dynamic shared memory, which the launch sizes to the block, with no bank conflicts.

#include "reduce/common/multi_pass.cuh"

using namespace reduce;

__global__ void sum_kernel(const float* in, float* block_sums, int64_t n) {
  extern __shared__ float partial_sums[];
  const unsigned tid = threadIdx.x, segment_size = 2 * blockDim.x;
  const int64_t first_index = int64_t{blockIdx.x} * segment_size + tid,
                second_index = first_index + blockDim.x;
  partial_sums[tid] = first_index < n ? in[first_index] : 0;
  partial_sums[tid + blockDim.x] = second_index < n ? in[second_index] : 0;
  __syncthreads();

  for (unsigned stride = segment_size / 2; stride > 0; stride /= 2) {
    if (tid < stride) partial_sums[tid] += partial_sums[tid + stride];
    __syncthreads();
  }
  if (tid == 0) block_sums[blockIdx.x] = partial_sums[0];
}

int main(int argc, char** argv) {
  return ladder::on_gpu<Job, MultiPassReduction<sum_kernel, /*kSharedFloatsPerThread=*/2>>()
      .with(tree_block_setting())
      .run(argc, argv);
}
