// The textbook CUDA version: one thread for each element, in 2D blocks.
//
// Builds on:  gpu_base_1d
// Bottleneck: A block's windows lie along one row and share few inputs, and each thread divides to
//             compute its row and column.
// Change:     Blocks and grid are 2D, so the thread indices give the row and column directly.
// Threads:    A block is a tile of the output; a thread computes one element of it. x is the
//             column, which keeps a warp's addresses consecutive.
// Memory:     The input and output are in global memory, which all blocks can access; the caches
//             serve the repeated reads. The running count is in a register.

#include "entropy/common/problem.h"

using namespace entropy;

__global__ void entropy_kernel(const uint8_t* in, float* out, int rows, int cols) {
  const int col = blockIdx.x * blockDim.x + threadIdx.x;
  const int row = ladder::block_row() * blockDim.y + threadIdx.y;
  if (row >= rows || col >= cols) return;

  const int top = max(row - kRadius, 0), bottom = min(row + kRadius, rows - 1);
  const int left = max(col - kRadius, 0), right = min(col + kRadius, cols - 1);
  const int n = (bottom - top + 1) * (right - left + 1);

  float sum = 0;
  for (int level = 0; level < kLevels; ++level) {
    int count = 0;
    for (int y = top; y <= bottom; ++y) {
      for (int x = left; x <= right; ++x) count += in[int64_t{y} * cols + x] == level;
    }
    if (count > 0) sum += count * log2f(float(n) / count);
  }
  out[int64_t{row} * cols + col] = sum / n;
}

void launch(const Job& job) {
  const dim3 grid = ladder::grid_for(job.cols, job.rows, job.block);
  entropy_kernel<<<grid, job.block>>>(job.in, job.out, job.rows, job.cols);
}

int main(int argc, char** argv) {
  return ladder::on_gpu(launch).with_block("32x8", kTileBlocks).run(argc, argv);
}
