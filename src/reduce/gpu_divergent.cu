// A reduction tree in shared memory, with interleaved active threads.
//
// Builds on:  gpu_atomic
// Bottleneck: All additions are serialized at one address.
// Change:     A block adds its elements in pairs, then pairs of pairs, with a barrier after each
//             level. The kernel is launched again on the blocks' sums (common/multi_pass.cuh).
// Threads:    One for two elements. Every second lane is active, then every fourth, so warps
//             diverge.
// Memory:     A block's partial sums in shared memory.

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
    for (unsigned index = tid; index < segment_size; index += blockDim.x) {
      if ((index & (2 * stride - 1)) == 0) partial_sums[index] += partial_sums[index + stride];
    }
    __syncthreads();
  }
  if (tid == 0) block_sums[blockIdx.x] = partial_sums[0];
}

int main(int argc, char** argv) {
  return ladder::on_gpu<Job, MultiPassReduction<sum_kernel>>()
      .with(tree_block_setting())
      .run(argc, argv);
}
