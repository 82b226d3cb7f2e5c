// A deliberate mistake: adjacent threads access different rows.
//
// Builds on:  gpu_base_1d
// Bottleneck: None is addressed. This version measures the benefit of memory coalescing.
// Change:     One line: threads are numbered in column-major instead of row-major order.
// Threads:    A block is a range of elements in one column. A warp's 32 addresses are one row
//             apart, so each load or store accesses 32 cache lines instead of one or two.
// Memory:     As gpu_base_1d: global memory and registers.

#include "entropy/common/problem.h"

using namespace entropy;

__global__ void entropy_kernel(const uint8_t* in, float* out, int rows, int cols) {
  const int64_t thread_index = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (thread_index >= int64_t{rows} * cols) return;
  const int row = thread_index % rows, col = thread_index / rows;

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

int main(int argc, char** argv) { return ladder::on_gpu(launch).with_block("256").run(argc, argv); }
