// Shared histograms with a table of logarithms, in the memory space that --table selects.
//
// Builds on:  gpu_shared
// Bottleneck: Suspected: with a single scan, the 16 divisions and calls to log2f dominate.
// Change:     Look up log2 n and log2 c, in global, constant or shared memory.
// Threads:    A block is a tile of the output; a thread computes one element of it. With --table
//             shared, the block first copies the table and waits at a barrier.
// Memory:     The counters are in shared memory. In global memory, the table is one cache line.
//             Constant memory serializes a warp's reads of different addresses. In shared memory,
//             each entry is in a different bank.

#include "entropy/common/log_table.h"
#include "entropy/common/problem.h"

using namespace entropy;

enum class MemorySpace { kGlobal, kConstant, kShared };

__device__ float global_table[kTableSize];
__constant__ float constant_table[kTableSize];

template <MemorySpace kTableSpace>
__global__ void entropy_kernel(const uint8_t* in, float* out, int rows, int cols) {
  extern __shared__ int block_counts[];
  const int thread_index = threadIdx.y * blockDim.x + threadIdx.x;

  const float* log2_table = kTableSpace == MemorySpace::kConstant ? constant_table : global_table;
  if (kTableSpace == MemorySpace::kShared) {
    __shared__ float shared_table[kTableSize];
    const int thread_count = blockDim.x * blockDim.y;
    for (int i = thread_index; i < kTableSize; i += thread_count) shared_table[i] = global_table[i];
    __syncthreads();  // all threads must reach it, so it precedes the early return
    log2_table = shared_table;
  }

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
    sum += count * (log2_table[n] - log2_table[count]);
  }
  out[int64_t{row} * cols + col] = sum / n;
}

void upload_table() {
  const LogTable table = make_log2_table();
  CUDA_CHECK(cudaMemcpyToSymbol(global_table, table.data(), sizeof table));
  CUDA_CHECK(cudaMemcpyToSymbol(constant_table, table.data(), sizeof table));
}

void launch(const Job& job) {
  const std::string& table = job.settings.at("table");
  const auto kernel = table == "global"     ? entropy_kernel<MemorySpace::kGlobal>
                      : table == "constant" ? entropy_kernel<MemorySpace::kConstant>
                                            : entropy_kernel<MemorySpace::kShared>;
  const dim3 grid = ladder::grid_for(job.cols, job.rows, job.block);
  const size_t shared_bytes = job.block.threads() * kLevels * sizeof(int);
  ladder::allow_shared_memory(kernel, shared_bytes);
  kernel<<<grid, job.block, shared_bytes>>>(job.in, job.out, job.rows, job.cols);
}

int main(int argc, char** argv) {
  const auto table =
      ladder::choice("table", "the memory space of the table", {"global", "constant", "shared"});
  return ladder::on_gpu(launch, upload_table).with_block("32x8").with(table).run(argc, argv);
}
