// Square tiles of A and B in shared memory.
//
// Builds on:  gpu_naive
// Bottleneck: Two loads from global memory for each multiply-add.
// Change:     A block advances along k one tile at a time. Each thread loads one value of each
//             tile, and every value is then used by an entire row or column of threads.
// Threads:    A block computes a square tile of C (--block 4, 8, 16 or 32), a thread one element.
// Memory:     The two tiles in shared memory, with a barrier after filling and after using them.

#include "gemm/common/problem.h"

using namespace gemm;

template <int kTileWidth>
__global__ void gemm_kernel(const float* a, const float* b, float* c, int m, int n, int k) {
  __shared__ float a_tile[kTileWidth][kTileWidth], b_tile[kTileWidth][kTileWidth];
  const int tx = threadIdx.x, ty = threadIdx.y;
  const int64_t row = ladder::block_row() * kTileWidth + ty, col = blockIdx.x * kTileWidth + tx;

  // A thread outside C must not return: it loads for the others, and must reach the barriers.
  float sum = 0;
  for (int64_t first_k = 0; first_k < k; first_k += kTileWidth) {
    a_tile[ty][tx] = row < m && first_k + tx < k ? a[row * k + first_k + tx] : 0;
    b_tile[ty][tx] = col < n && first_k + ty < k ? b[(first_k + ty) * n + col] : 0;
    __syncthreads();
    for (int i = 0; i < kTileWidth; ++i) sum += a_tile[ty][i] * b_tile[i][tx];
    __syncthreads();
  }
  if (row < m && col < n) c[row * n + col] = sum;
}

void launch(const Job& job) {
  const unsigned tile_width = job.block.x;
  const auto kernel = tile_width == 4    ? gemm_kernel<4>
                      : tile_width == 8  ? gemm_kernel<8>
                      : tile_width == 16 ? gemm_kernel<16>
                                         : gemm_kernel<32>;
  kernel<<<ladder::grid_for(job.n, job.m, job.block), job.block>>>(job.a, job.b, job.c, job.m,
                                                                   job.n, job.k);
}

int main(int argc, char** argv) {
  return ladder::on_gpu(launch).with(ladder::square_block_setting({32, 16, 8, 4})).run(argc, argv);
}
