// The first CUDA version: one thread for each element, in row-major order.
//
// Builds on:  cpu
// Bottleneck: One core does all the work.
// Change:     The two loops over the array become a grid of threads. A thread keeps no histogram:
//             it scans its window once for each of the 16 levels.
// Threads:    A block is a range of consecutive elements. Thread i computes element i, so a warp
//             reads and writes consecutive addresses.
// Memory:     The input and output are in global memory, which all blocks can access; the caches
//             serve the repeated reads. The running count is in a register.

#include "entropy/common/problem.h"

using namespace entropy;

__global__ void entropy_kernel(const uint8_t* in, float* out, int rows, int cols) {
  const int64_t thread_index = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (thread_index >= int64_t{rows} * cols) return;
  const int row = thread_index / cols, col = thread_index % cols;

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
  const unsigned grid = ladder::blocks_for(int64_t{job.rows} * job.cols, job.block.x);
  entropy_kernel<<<grid, job.block>>>(job.in, job.out, job.rows, job.cols);
}

int main(int argc, char** argv) {
  return ladder::on_gpu(launch).with_block("256", ladder::kLineBlocks).run(argc, argv);
}
