#include "kernels/entropy/sliding_cpu_plan.h"

#include <omp.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

namespace ladder::entropy {
namespace {

// An odd number of cache lines, so that the lines of a window map to different cache sets.
int64_t get_tile_stride(int line_length, const Window& window) {
  constexpr int kSymbolsPerCacheLine = 16;
  return (ceil_div(line_length + window.side, kSymbolsPerCacheLine) | 1) * kSymbolsPerCacheLine;
}

}  // namespace

// A range of outputs along one dimension. The window slides along the inner axis.
struct SlidingCpuPlan::Axis {
  int input_extent;
  int first, count;
  int64_t input_stride, output_stride;

  Axis get_subrange(int offset, int max_count) const {
    return {input_extent, first + offset, std::min(max_count, count - offset), input_stride,
            output_stride};
  }
};

SlidingCpuPlan::SlidingCpuPlan(const Window& window, const TaskShape& shape)
    : window_(window),
      tables_(window),
      tiling_(select_sliding_tiling(shape, window.side, omp_get_max_threads())),
      tile_(thread_layout_.add_array<uint32_t>((tiling_.line_count + window.side) *
                                               get_tile_stride(tiling_.line_length, window))),
      counts_(thread_layout_.add_array<uint16_t>(size_t{shape.symbol_count} + 1)) {}

// Pixels outside the input become the missing symbol, so that filter_line needs no bounds checks.
template <class Symbol>
void SlidingCpuPlan::load_tile(const Task<Symbol>& task, const Axis& outer, const Axis& inner,
                               uint32_t* tile) const {
  const int64_t tile_stride = get_tile_stride(inner.count, window_);
  const int tile_line_count = outer.count + window_.side;
  std::fill_n(tile, tile_line_count * tile_stride, task.symbols);

  const int top = outer.first - window_.centre, left = inner.first - window_.centre;
  const int begin = std::max(-left, 0);
  const int end = std::min(inner.count + window_.side, inner.input_extent - left);
  for (int y = std::max(-top, 0); y < std::min(tile_line_count, outer.input_extent - top); ++y) {
    const Symbol* source = task.in + (top + y) * outer.input_stride + left * inner.input_stride;
    uint32_t* destination = tile + y * tile_stride;
    for (int x = begin; x < end; ++x) destination[x] = source[x * inner.input_stride];
  }
}

// `window_top` points into the first line of the first window, at the column of its pixel. All
// counts are 0 before and after. The missing symbol is counted, and subtracted from each result.
void SlidingCpuPlan::filter_line(const uint32_t* window_top, int64_t tile_stride, const Axis& inner,
                                 uint32_t missing_symbol, uint16_t* __restrict counts,
                                 float* output) const {
  constexpr float kLowEntropyBits = 0.9f;
  const int32_t* increments = tables_.increments.data();
  const int side = window_.side;
  int entering_offsets[kMaxWindowSize], leaving_offsets[kMaxWindowSize];
  int64_t sum = 0;
  for (int i = 0; i < side; ++i) {
    leaving_offsets[i] = int(i * tile_stride) + window_.first_offsets[i];
    entering_offsets[i] = int(i * tile_stride) + window_.last_offsets[i] + 1;
    for (int j = leaving_offsets[i]; j < entering_offsets[i]; ++j)
      sum += increments[counts[window_top[j]]++];
  }
  for (const uint32_t* end = window_top + inner.count; window_top < end;
       ++window_top, output += inner.output_stride) {
    const int missing_count = counts[missing_symbol];
    const float entropy = entropy_of(tables_.totals.data(), window_.area - missing_count,
                                     sum - tables_.totals[missing_count]);
    *output = window_top[window_.centre * tile_stride] == missing_symbol ? NAN : entropy;
    const auto advance_window = [&](auto needs_update) {
      for (int i = 0; i < side; ++i) {
        const uint32_t entering = window_top[entering_offsets[i]];
        const uint32_t leaving = window_top[leaving_offsets[i]];
        if (!needs_update(entering, leaving)) continue;
        sum += increments[counts[entering]++];
        sum -= increments[--counts[leaving]];
      }
    };
    // Updates of one count form a dependency chain, and at low entropy most of them cancel. At high
    // entropy, the branch that skips those would be mispredicted.
    entropy > kLowEntropyBits ? advance_window([](uint32_t, uint32_t) { return true; })
                              : advance_window(std::not_equal_to());
  }
  for (int i = 0; i < side; ++i) {
    for (int j = leaving_offsets[i]; j < entering_offsets[i]; ++j) counts[window_top[j]] = 0;
  }
}

template <class Symbol>
void SlidingCpuPlan::launch(const Task<Symbol>& task, void* workspace) const {
  Axis inner{task.cols, task.left, task.width, 1, 1};
  Axis outer{task.rows, task.top, task.height, task.cols, task.out_stride};
  if (tiling_.is_transposed) std::swap(inner, outer);
  const int64_t tiles_per_line = ceil_div(inner.count, tiling_.line_length);
  const int64_t tile_count = tiles_per_line * ceil_div(outer.count, tiling_.line_count);
#pragma omp parallel num_threads(tiling_.thread_count)
  {
    void* thread_workspace = static_cast<std::byte*>(workspace) +
                             omp_get_thread_num() * thread_layout_.get_total_bytes();
    uint32_t* tile = tile_.get(thread_workspace);
    uint16_t* counts = counts_.get(thread_workspace);
    std::fill_n(counts, size_t{task.symbols} + 1, 0);
#pragma omp for schedule(dynamic) nowait
    for (int64_t tile_index = 0; tile_index < tile_count; ++tile_index) {
      const int y = int(tile_index / tiles_per_line * tiling_.line_count);
      const int x = int(tile_index % tiles_per_line * tiling_.line_length);
      const Axis tile_outer = outer.get_subrange(y, tiling_.line_count);
      const Axis tile_inner = inner.get_subrange(x, tiling_.line_length);
      const int64_t tile_stride = get_tile_stride(tile_inner.count, window_);
      load_tile(task, tile_outer, tile_inner, tile);
      for (int line = 0; line < tile_outer.count; ++line) {
        filter_line(tile + line * tile_stride + window_.centre, tile_stride, tile_inner,
                    task.symbols, counts,
                    task.out + (y + line) * outer.output_stride + x * inner.output_stride);
      }
    }
  }
}

template void SlidingCpuPlan::launch(const Task<uint8_t>&, void*) const;
template void SlidingCpuPlan::launch(const Task<uint16_t>&, void*) const;
template void SlidingCpuPlan::launch(const Task<uint32_t>&, void*) const;
template void SlidingCpuPlan::launch(const Task<MaskedUint4>&, void*) const;

}  // namespace ladder::entropy
