// One atomic addition for each element.
//
// Builds on:  cpu
// Bottleneck: One core adds the elements sequentially.
// Change:     Every thread adds its element to the result. A plain += would be a data race. Atomic
//             additions are correct, but those to one address are serialized.
// Threads:    One for each element.
// Memory:     Global memory only. The result must be zeroed first.

#include "reduce/common/problem.h"

using namespace reduce;

__global__ void sum_kernel(const float* in, float* sum, int64_t n) {
  const int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < n) atomicAdd(sum, in[i]);
}

void launch(const Job& job) {
  CUDA_CHECK(cudaMemsetAsync(job.out, 0, sizeof(float)));
  sum_kernel<<<ladder::blocks_for(job.n, job.block.x), job.block.x>>>(job.in, job.out, job.n);
}

int main(int argc, char** argv) { return ladder::on_gpu(launch).with_block("256").run(argc, argv); }
