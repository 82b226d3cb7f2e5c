// One thread for each element of C, straight from global memory.
//
// Builds on:  cpu
// Bottleneck: One core does all the work.
// Change:     The two outer loops become a grid of threads.
// Threads:    A block covers consecutive elements of C, and a thread computes one of them. At each
//             step, a warp reads one value of A and 32 consecutive values of B.
// Memory:     Global memory only: two loads for each multiply-add.

#include "gemm/common/problem.h"

using namespace gemm;

__global__ void gemm_kernel(const float* a, const float* b, float* c, int m, int n, int k) {
  const int64_t index = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const int64_t row = index / n, col = index % n;
  if (row >= m) return;

  float sum = 0;
  for (int64_t i = 0; i < k; ++i) sum += a[row * k + i] * b[i * n + col];
  c[row * n + col] = sum;
}

void launch(const Job& job) {
  const unsigned block_count = ladder::blocks_for(int64_t{job.m} * job.n, job.block.x);
  gemm_kernel<<<block_count, job.block>>>(job.a, job.b, job.c, job.m, job.n, job.k);
}

int main(int argc, char** argv) {
  return ladder::on_gpu(launch).with_block("512", ladder::kLineBlocks).run(argc, argv);
}
