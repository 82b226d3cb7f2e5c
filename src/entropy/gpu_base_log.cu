// The textbook version with a table of logarithms.
//
// Builds on:  gpu_base_2d
// Bottleneck: Suspected: a division and a call to log2f for each level.
// Change:     Look up log2 n and log2 c, whose arguments are integers up to 25. The 400 loads of
//             the scans remain, and they limit the speedup.
// Threads:    A block is a tile of the output; a thread computes one element of it.
// Memory:     As gpu_base_2d, plus the table in global memory, where it fills one cache line.

#include "entropy/common/log_table.h"
#include "entropy/common/problem.h"

using namespace entropy;

__device__ float log2_table[kTableSize];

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
    sum += count * (log2_table[n] - log2_table[count]);
  }
  out[int64_t{row} * cols + col] = sum / n;
}

void upload_table() {
  const LogTable table = make_log2_table();
  CUDA_CHECK(cudaMemcpyToSymbol(log2_table, table.data(), sizeof table));
}

void launch(const Job& job) {
  const dim3 grid = ladder::grid_for(job.cols, job.rows, job.block);
  entropy_kernel<<<grid, job.block>>>(job.in, job.out, job.rows, job.cols);
}

int main(int argc, char** argv) {
  return ladder::on_gpu(launch, upload_table).with_block("32x8").run(argc, argv);
}
