#include "kernels/entropy/sliding_gpu_plan.cuh"

#include "kernels/entropy/sliding_histogram.cuh"

namespace ladder::entropy {
namespace {

constexpr int kTableBlockThreads = 128;

// Computes the contents of Tables (fixed_point.h).
__global__ void fill_tables_kernel(int table_size, int64_t* totals, int32_t* increments) {
  const int count = blockIdx.x * kTableBlockThreads + threadIdx.x;
  if (count >= table_size) return;
  const int64_t total = compute_c_log2_c(count);
  totals[count] = total;
  increments[count] = int32_t(compute_c_log2_c(count + 1) - total);
}

// A run is `run_height` outputs of one column. If kIsShared, the grid has a thread for each run.
// Otherwise the threads loop over the runs, and `global_histograms` is 0 before and after.
template <class Symbol, bool kIsShared>
__global__ void __launch_bounds__(kSlidingBlockThreads, 8)
    sliding_kernel(Task<Symbol> task, const Window window, int run_height,
                   const int64_t* __restrict__ totals, const int32_t* increments,
                   uint32_t* global_histograms) {
  extern __shared__ uint32_t shared_histograms[];
  const uint32_t word_count = (task.symbols + 1) * kWarpSize;
  if constexpr (kIsShared) {
    for (uint32_t i = threadIdx.x; i < word_count; i += kSlidingBlockThreads)
      shared_histograms[i] = 0;
    __syncthreads();
  }
  // The latency of global memory needs more updates in flight.
  SlidingHistogram<Symbol, kIsShared ? 3 : Window::kPaddingLineCount> histogram(
      task, window,
      kIsShared ? shared_histograms : global_histograms + size_t{blockIdx.x} * word_count,
      increments);

  const int64_t run_count = ceil_div(task.height, run_height) * task.width;
  for (int64_t run = int64_t{blockIdx.x} * kSlidingBlockThreads + threadIdx.x; run < run_count;
       run += int64_t{gridDim.x} * kSlidingBlockThreads) {
    const int first_row = run / task.width * run_height, column = run % task.width;
    float* output = task.out + first_row * task.out_stride + column;
    histogram.add_window(task.top + first_row, task.left + column);
    for (int remaining_rows = min(run_height, task.height - first_row);;
         output += task.out_stride) {
      *output = histogram.compute_entropy(totals);
      if (--remaining_rows == 0) break;
      histogram.advance_row();
    }
    if constexpr (kIsShared) return;
    histogram.remove_window();
  }
}

}  // namespace

template <class Symbol>
SlidingGpuPlan<Symbol>::SlidingGpuPlan(const Window& window, const TaskShape& shape)
    : window_(window) {
  const bool is_shared = fits_in_shared_memory(shape.symbol_count);
  const size_t block_histogram_bytes = get_block_histogram_bytes(shape.symbol_count);
  kernel_ = is_shared ? sliding_kernel<Symbol, true> : sliding_kernel<Symbol, false>;
  shared_bytes_ = is_shared ? block_histogram_bytes : 0;
  allow_shared_memory(kernel_, shared_bytes_);
  int blocks_per_sm = 0;
  CUDA_CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_per_sm, kernel_,
                                                           kSlidingBlockThreads, shared_bytes_));
  const SlidingGrid grid = select_sliding_grid(shape, window.side, blocks_per_sm * get_sm_count(),
                                               is_shared ? 0 : get_free_device_bytes());
  run_height_ = grid.run_height;
  block_count_ = blocks_for(grid.block_count, 1);
  global_histogram_bytes_ = is_shared ? 0 : block_count_ * block_histogram_bytes;

  global_histograms_ = layout_.add_array<uint32_t>(global_histogram_bytes_ / sizeof(uint32_t));
  totals_ = layout_.add_array<int64_t>(get_table_size(window));
  increments_ = layout_.add_array<int32_t>(get_table_size(window));
}

template <class Symbol>
void SlidingGpuPlan<Symbol>::prepare_workspace(void* workspace, cudaStream_t stream) const {
  if (global_histogram_bytes_ > 0)
    CUDA_CHECK(
        cudaMemsetAsync(global_histograms_.get(workspace), 0, global_histogram_bytes_, stream));
  const int table_size = get_table_size(window_);
  fill_tables_kernel<<<blocks_for(table_size, kTableBlockThreads), kTableBlockThreads, 0, stream>>>(
      table_size, totals_.get(workspace), increments_.get(workspace));
}

template <class Symbol>
void SlidingGpuPlan<Symbol>::launch(const Task<Symbol>& task, void* workspace,
                                    cudaStream_t stream) const {
  kernel_<<<block_count_, kSlidingBlockThreads, shared_bytes_, stream>>>(
      task, window_, run_height_, totals_.get(workspace), increments_.get(workspace),
      global_histograms_.get(workspace));
  check_launch();
}

template class SlidingGpuPlan<uint8_t>;
template class SlidingGpuPlan<uint16_t>;
template class SlidingGpuPlan<uint32_t>;
template class SlidingGpuPlan<MaskedUint4>;

}  // namespace ladder::entropy
