// Each thread's histogram in shared memory.
//
// Builds on:  gpu_local_array
// Bottleneck: The counters are in local memory, whose stores are written through to the L2 cache.
// Change:     The counters move to shared memory, 16 consecutive words for each thread.
// Threads:    A block is a tile of the output; a thread computes one element of it.
// Memory:     Shared memory is on-chip and, unlike registers, can be indexed dynamically. Global
//             memory holds the input and output.

#include "entropy/common/problem.h"

using namespace entropy;

__global__ void entropy_kernel(const uint8_t* in, float* out, int rows, int cols) {
  extern __shared__ int block_counts[];
  const int thread_index = threadIdx.y * blockDim.x + threadIdx.x;
  const int col = blockIdx.x * blockDim.x + threadIdx.x;
  const int row = ladder::block_row() * blockDim.y + threadIdx.y;
  if (row >= rows || col >= cols) return;

  const int top = max(row - kRadius, 0), bottom = min(row + kRadius, rows - 1);
  const int left = max(col - kRadius, 0), right = min(col + kRadius, cols - 1);
  const int n = (bottom - top + 1) * (right - left + 1);

  // Shared memory is not initialized. No barrier is needed, because no two threads access the same
  // counter.
  int* counts = block_counts + thread_index * kLevels;
  for (int level = 0; level < kLevels; ++level) counts[level] = 0;
  for (int y = top; y <= bottom; ++y) {
    for (int x = left; x <= right; ++x) ++counts[in[int64_t{y} * cols + x]];
  }
  float sum = 0;
  for (int level = 0; level < kLevels; ++level) {
    const int count = counts[level];
    if (count > 0) sum += count * log2f(float(n) / count);
  }
  out[int64_t{row} * cols + col] = sum / n;
}

void launch(const Job& job) {
  const dim3 grid = ladder::grid_for(job.cols, job.rows, job.block);
  const size_t shared_bytes = job.block.threads() * kLevels * sizeof(int);
  ladder::allow_shared_memory(entropy_kernel, shared_bytes);
  entropy_kernel<<<grid, job.block, shared_bytes>>>(job.in, job.out, job.rows, job.cols);
}

int main(int argc, char** argv) {
  return ladder::on_gpu(launch).with_block("32x8").run(argc, argv);
}
