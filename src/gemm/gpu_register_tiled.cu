// A tile of outputs for each thread.
//
// Builds on:  gpu_tiled
// Bottleneck: Two loads from shared memory for each multiply-add.
// Change:     A thread owns 8x8 elements of C. At each step it loads 8 values of A and 8 of B into
//             registers, and gets 64 multiply-adds out of them.
// Threads:    A block of 16x16 threads computes a 128x128 tile of C. A thread's elements are 16
//             apart, so adjacent threads still access adjacent addresses.
// Memory:     Accumulators in registers; a 128x16 tile of A and a 16x128 tile of B in shared memory.

#include "gemm/common/problem.h"

using namespace gemm;

constexpr int kBlockWidth = 16;  // in threads; also a tile's extent along k
constexpr int kThreadTile = 8;   // the rows and columns of C for each thread
constexpr int kTileWidth = kBlockWidth * kThreadTile;

__global__ void __launch_bounds__(kBlockWidth* kBlockWidth, 2)
    gemm_kernel(const float* a, const float* b, float* c, int m, int n, int k) {
  __shared__ float a_tile[kTileWidth][kBlockWidth], b_tile[kBlockWidth][kTileWidth];
  const int tx = threadIdx.x, ty = threadIdx.y;
  const int first_row = ladder::block_row() * kTileWidth, first_col = blockIdx.x * kTileWidth;

  float sums[kThreadTile][kThreadTile] = {};
  for (int first_k = 0; first_k < k; first_k += kBlockWidth) {
    for (int j = 0; j < kTileWidth; j += kBlockWidth) {
      const int row = first_row + j + ty, col = first_col + j + tx;
      a_tile[j + ty][tx] = row < m && first_k + tx < k ? a[int64_t{row} * k + first_k + tx] : 0;
      b_tile[ty][j + tx] = col < n && first_k + ty < k ? b[int64_t{first_k + ty} * n + col] : 0;
    }
    __syncthreads();
    // With the loops unrolled every index is a constant, which is what keeps an array in registers.
#pragma unroll 4
    for (int i = 0; i < kBlockWidth; ++i) {
#pragma unroll
      for (int r = 0; r < kThreadTile; ++r) {
#pragma unroll
        for (int s = 0; s < kThreadTile; ++s)
          sums[r][s] += a_tile[r * kBlockWidth + ty][i] * b_tile[i][s * kBlockWidth + tx];
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (int r = 0; r < kThreadTile; ++r) {
#pragma unroll
    for (int s = 0; s < kThreadTile; ++s) {
      const int row = first_row + r * kBlockWidth + ty, col = first_col + s * kBlockWidth + tx;
      if (row < m && col < n) c[int64_t{row} * n + col] = sums[r][s];
    }
  }
}

void launch(const Job& job) {
  const dim3 grid = ladder::grid_for(job.n, job.m, dim3(kTileWidth, kTileWidth));
  gemm_kernel<<<grid, dim3(kBlockWidth, kBlockWidth)>>>(job.a, job.b, job.c, job.m, job.n, job.k);
}

int main(int argc, char** argv) { return ladder::on_gpu(launch).run(argc, argv); }
