// Shared histograms in a layout without bank conflicts.
//
// Builds on:  gpu_shared_log
// Bottleneck: Shared memory has 32 banks, and word i is in bank i % 32. With 16 words for each
//             thread, a warp's counters for one level are in two banks: a 16-way bank conflict.
// Change:     Store the counters level by level. In a block of full warps, thread t then accesses
//             only bank t % 32. The table now holds c log2 c, which leaves one lookup and one
//             addition for each level; --logs computed omits it, to separate the two speedups.
// Threads:    A block is a tile of the output; a thread computes one element of it.
// Memory:     The counters are in shared memory, as counts[level][thread]. The table is in global
//             memory.

#include "entropy/common/log_table.h"
#include "entropy/common/problem.h"

using namespace entropy;

__device__ float c_log2_c[kTableSize];

template <bool kUseTable>
__global__ void entropy_kernel(const uint8_t* in, float* out, int rows, int cols) {
  extern __shared__ int block_counts[];
  const int thread_index = threadIdx.y * blockDim.x + threadIdx.x;
  const int thread_count = blockDim.x * blockDim.y;
  const int col = blockIdx.x * blockDim.x + threadIdx.x;
  const int row = ladder::block_row() * blockDim.y + threadIdx.y;
  if (row >= rows || col >= cols) return;

  const int top = max(row - kRadius, 0), bottom = min(row + kRadius, rows - 1);
  const int left = max(col - kRadius, 0), right = min(col + kRadius, cols - 1);
  const int n = (bottom - top + 1) * (right - left + 1);

  // Shared memory is not initialized. No barrier is needed, because no two threads access the same
  // counter.
  int* counts = block_counts + thread_index;
  for (int level = 0; level < kLevels; ++level) counts[level * thread_count] = 0;
  for (int y = top; y <= bottom; ++y) {
    for (int x = left; x <= right; ++x) ++counts[in[int64_t{y} * cols + x] * thread_count];
  }
  // __fmul_rn is never fused with the sum, so a window of one level cancels to exactly 0.
  const auto get_term = [](int c) {
    return kUseTable ? c_log2_c[c] : c > 0 ? __fmul_rn(c, log2f(c)) : 0;
  };
  float sum = 0;
  for (int level = 0; level < kLevels; ++level) sum += get_term(counts[level * thread_count]);
  out[int64_t{row} * cols + col] = (get_term(n) - sum) / n;
}

void upload_table() {
  const LogTable table = make_c_log2_c_table();
  CUDA_CHECK(cudaMemcpyToSymbol(c_log2_c, table.data(), sizeof table));
}

void launch(const Job& job) {
  const auto kernel =
      job.settings.at("logs") == "table" ? entropy_kernel<true> : entropy_kernel<false>;
  const dim3 grid = ladder::grid_for(job.cols, job.rows, job.block);
  const size_t shared_bytes = job.block.threads() * kLevels * sizeof(int);
  ladder::allow_shared_memory(kernel, shared_bytes);
  kernel<<<grid, job.block, shared_bytes>>>(job.in, job.out, job.rows, job.cols);
}

int main(int argc, char** argv) {
  const auto logs = ladder::choice("logs", "the source of c log2 c", {"table", "computed"});
  return ladder::on_gpu(launch, upload_table)
      .with_block("32x8", kTileBlocks)
      .with(logs)
      .with_hard_cases()
      .run(argc, argv);
}
