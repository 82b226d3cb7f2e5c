// A failed optimisation: one scan into a per-thread array.
//
// Builds on:  gpu_base_2d
// Bottleneck: Each window is scanned 16 times: 400 loads for one output.
// Change:     Scan once into int counts[16], as the CPU does. Registers cannot be indexed
//             dynamically, so the array is in local memory (-Xptxas -v: a 64-byte stack frame).
// Threads:    A block is a tile of the output; a thread computes one element of it.
// Memory:     Local memory is private to a thread, but resides in device memory. Each increment is
//             a load and a store, and a warp's 32 levels scatter them over many cache lines.

#include "entropy/common/problem.h"

using namespace entropy;

__global__ void entropy_kernel(const uint8_t* in, float* out, int rows, int cols) {
  const int col = blockIdx.x * blockDim.x + threadIdx.x;
  const int row = ladder::block_row() * blockDim.y + threadIdx.y;
  if (row >= rows || col >= cols) return;

  const int top = max(row - kRadius, 0), bottom = min(row + kRadius, rows - 1);
  const int left = max(col - kRadius, 0), right = min(col + kRadius, cols - 1);
  const int n = (bottom - top + 1) * (right - left + 1);

  int counts[kLevels] = {};
  for (int y = top; y <= bottom; ++y) {
    for (int x = left; x <= right; ++x) ++counts[in[int64_t{y} * cols + x]];
  }
  float sum = 0;
  for (int level = 0; level < kLevels; ++level) {  // NOLINT(modernize-loop-convert): as gpu_shared
    const int count = counts[level];
    if (count > 0) sum += count * log2f(float(n) / count);
  }
  out[int64_t{row} * cols + col] = sum / n;
}

void launch(const Job& job) {
  const dim3 grid = ladder::grid_for(job.cols, job.rows, job.block);
  entropy_kernel<<<grid, job.block>>>(job.in, job.out, job.rows, job.cols);
}

int main(int argc, char** argv) {
  return ladder::on_gpu(launch).with_block("32x8").run(argc, argv);
}
