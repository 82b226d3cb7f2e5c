#include "kernels/entropy/heuristics.h"

#include <algorithm>
#include <utility>

namespace ladder::entropy {
namespace {

int select_run_height(const TaskShape& shape, int window_size, int64_t resident_thread_count) {
  constexpr int kMaxWaveCount = 8;
  std::pair<int64_t, int> best_cost_and_height = {INT64_MAX, 0};
  for (int wave_count = 1; wave_count <= kMaxWaveCount; ++wave_count) {
    const int64_t runs_per_column =
        std::max<int64_t>(wave_count * resident_thread_count / shape.width, 1);
    const int run_height = int(ceil_div(shape.height, runs_per_column));
    const int64_t run_count = ceil_div(shape.height, run_height) * shape.width;
    const int64_t cost = ceil_div(run_count, resident_thread_count) * (run_height + window_size);
    best_cost_and_height = std::min(best_cost_and_height, {cost, run_height});
  }
  return best_cost_and_height.second;
}

}  // namespace

int select_strip_height(int row_count, int64_t threads_per_row, int64_t resident_thread_count,
                        int height_multiple) {
  constexpr int64_t kTargetHeight = 128;
  const int64_t wave_count =
      ceil_div(threads_per_row * row_count, resident_thread_count * kTargetHeight);
  const int64_t strips_per_column =
      std::max<int64_t>(wave_count * resident_thread_count / threads_per_row, 1);
  return int(round_up(ceil_div(row_count, strips_per_column), height_multiple));
}

SlidingGrid select_sliding_grid(const TaskShape& shape, int window_size,
                                int64_t resident_block_count, size_t free_device_bytes) {
  const bool is_shared = fits_in_shared_memory(shape.symbol_count);
  if (!is_shared) {
    const size_t max_bytes = std::min(free_device_bytes / 4, size_t{1} << 30);
    const auto max_block_count = int64_t(max_bytes / get_block_histogram_bytes(shape.symbol_count));
    resident_block_count = std::clamp<int64_t>(max_block_count, 1, resident_block_count);
  }
  const int run_height =
      select_run_height(shape, window_size, resident_block_count * kSlidingBlockThreads);
  const int64_t block_count =
      ceil_div(ceil_div(shape.height, run_height) * shape.width, kSlidingBlockThreads);
  return {run_height, is_shared ? block_count : std::min(block_count, resident_block_count)};
}

SlidingTiling select_sliding_tiling(const TaskShape& shape, int window_size, int max_thread_count) {
  constexpr int kMaxLineLength = 4096, kMaxLineCount = 32;
  constexpr int64_t kTargetTilesPerThread = 4, kMaxSerialWork = 20'000;
  // Each line starts by counting a full window, so the lines of a narrow image are its columns.
  const bool is_transposed = shape.width < std::min(shape.height, 4 * window_size);
  const int image_line_count = is_transposed ? shape.width : shape.height;
  const int image_line_length = is_transposed ? shape.height : shape.width;
  const int64_t segment_count = image_line_count * ceil_div(image_line_length, kMaxLineLength);
  const int64_t line_count = segment_count / (kTargetTilesPerThread * max_thread_count);
  const bool is_parallel = int64_t{shape.height} * shape.width > kMaxSerialWork / window_size;
  return {.is_transposed = is_transposed,
          .line_count = int(std::clamp<int64_t>(line_count, 1, kMaxLineCount)),
          .line_length = std::min(image_line_length, kMaxLineLength),
          .thread_count = is_parallel ? max_thread_count : 1};
}

}  // namespace ladder::entropy
