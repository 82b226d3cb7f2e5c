// The division of an image among threads. All functions are pure.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/entropy/task.h"

namespace ladder::entropy {

// ---- The packed kernel --------------------------------------------------------------------------

// The number of rows that one thread computes, as a multiple of `height_multiple`. Tall strips
// amortize the first window, and short ones keep all SMs occupied until the end. The height makes
// the threads fill an integer number of waves.
int select_strip_height(int row_count, int64_t threads_per_row, int64_t resident_thread_count,
                        int height_multiple);

// ---- The sliding kernel on the GPU --------------------------------------------------------------

constexpr int kSlidingBlockThreads = 64;

// A block's histograms: for each symbol, including the missing one, a 16-bit count per thread.
constexpr size_t get_block_histogram_bytes(uint32_t symbol_count) {
  return (size_t{symbol_count} + 1) * kSlidingBlockThreads * sizeof(uint16_t);
}

// Larger histograms are in the workspace.
constexpr bool fits_in_shared_memory(uint32_t symbol_count) {
  return get_block_histogram_bytes(symbol_count) <= 64 << 10;
}

// A run is `run_height` outputs of one column, which one thread computes.
struct SlidingGrid {
  int run_height;
  int64_t block_count;
};

// Long runs amortize the first window, but the runs should fill an integer number of waves.
// Histograms in the workspace take at most 1 GiB and at most a quarter of `free_device_bytes`,
// unless a single block needs more.
SlidingGrid select_sliding_grid(const TaskShape& shape, int window_size,
                                int64_t resident_block_count, size_t free_device_bytes);

// ---- The sliding kernel on the CPU --------------------------------------------------------------

// A tile has up to `line_count` lines of up to `line_length` outputs. The window slides along them.
struct SlidingTiling {
  bool is_transposed;  // the lines are columns
  int line_count, line_length;
  int thread_count;
};

SlidingTiling select_sliding_tiling(const TaskShape& shape, int window_size, int max_thread_count);

}  // namespace ladder::entropy
