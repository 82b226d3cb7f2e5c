// The histogram of one thread of the sliding GPU kernel.
#pragma once

#include <type_traits>

#include "kernels/cuda/runtime.cuh"
#include "kernels/entropy/fixed_point.h"
#include "kernels/entropy/heuristics.h"
#include "kernels/entropy/task.h"

namespace ladder::entropy {

// A block's histograms are an array of 32-bit words [symbol][lane], so each lane uses one bank. The
// counts of the block's two warps are the low and the high halves of the words.
static_assert(kSlidingBlockThreads == 2 * kWarpSize);

// It updates kUnrollFactor lines of the window at a time.
template <class Symbol, int kUnrollFactor>
class SlidingHistogram {
 public:
  __device__ SlidingHistogram(const Task<Symbol>& task, const Window& window, uint32_t* block_words,
                              const int32_t* increments)
      : task_(task),
        window_(window),
        lane_words_(block_words + threadIdx.x % kWarpSize),
        increments_(increments),
        count_unit_(threadIdx.x < kWarpSize ? 1 : 0x10000),
        half_selector_(threadIdx.x < kWarpSize ? 0x4410 : 0x4432) {}

  // All counts must be 0.
  __device__ void add_window(int y, int x) {
    y_ = y, x_ = x, centre_ = task_.in + int64_t{y} * task_.cols + x;
    update_window<1>();
  }

  __device__ void advance_row() {
    for (int first_line = 0; first_line < window_.side; first_line += kUnrollFactor) {
      // An even `i` is the pixel that enters a line, and an odd `i` the pixel that leaves it.
      const auto get_symbol = [&](int i) {
        const int line = first_line + i / 2;
        const int dy = i % 2 ? window_.first_offsets[line] : window_.last_offsets[line] + 1;
        return load_symbol(dy, line - window_.centre);
      };
      update_bins(get_symbol, [](int i) { return i % 2 ? -1 : 1; });
    }
    ++y_, centre_ += task_.cols;
  }

  // Returns all counts to 0.
  __device__ void remove_window() { update_window<-1>(); }

  __device__ float compute_entropy(const int64_t* __restrict__ totals) const {
    const int missing_count = extract_count(atomicAdd(get_word(get_missing_symbol()), 0));
    const float entropy =
        entropy_of(totals, window_.area - missing_count, sum_ - totals[missing_count]);
    return *centre_ == get_missing_symbol() ? NAN : entropy;
  }

 private:
  // The missing symbol is counted, and subtracted from each result. It also stands for the pixels
  // of a padding line, whose entering and leaving updates cancel.
  __device__ uint32_t get_missing_symbol() const { return task_.symbols; }

  __device__ uint32_t load_symbol(int dy, int dx) const {
    const Symbol* pixel = centre_ + dx + int64_t{dy} * task_.cols;
    uint32_t symbol = get_missing_symbol();
    if ((unsigned(y_ + dy) < unsigned(task_.rows)) & (unsigned(x_ + dx) < unsigned(task_.cols))) {
      if constexpr (std::is_integral_v<Symbol>) {
        symbol = __ldg(pixel);
      } else {
        symbol = *pixel;
      }
    }
    return symbol;
  }

  // Issues all pixel loads, then all atomics, then all table lookups, so that the thread stalls
  // three times for the group instead of three times for each update.
  template <class GetSymbol, class GetSign>
  __device__ void update_bins(GetSymbol get_symbol, GetSign get_sign) {
    uint32_t values[2 * kUnrollFactor];
#pragma unroll
    for (int i = 0; i < 2 * kUnrollFactor; ++i) values[i] = get_symbol(i);
#pragma unroll
    for (int i = 0; i < 2 * kUnrollFactor; ++i)
      values[i] = atomicAdd(get_word(values[i]), get_sign(i) * count_unit_);
#pragma unroll
    for (int i = 0; i < 2 * kUnrollFactor; ++i)
      values[i] = get_sign(i) * __ldg(&increments_[extract_count(values[i])] - (get_sign(i) < 0));
#pragma unroll
    for (const int32_t increment : values) sum_ += increment;
  }

  template <int kSign>
  __device__ void update_window() {
    for (int line = 0; line < window_.side; ++line) {
      const int last_offset = window_.last_offsets[line];
      for (int dx = window_.first_offsets[line]; dx <= last_offset; dx += 2 * kUnrollFactor) {
        update_bins([&](int i) { return load_symbol(line - window_.centre, dx + i); },
                    [&](int i) { return dx + i <= last_offset ? kSign : 0; });
      }
    }
  }

  __device__ uint32_t* get_word(uint32_t symbol) const { return lane_words_ + symbol * kWarpSize; }
  __device__ int extract_count(uint32_t word) const { return __byte_perm(word, 0, half_selector_); }

  const Task<Symbol>& task_;
  const Window& window_;
  uint32_t* lane_words_;
  const int32_t* increments_;
  uint32_t count_unit_, half_selector_;
  int y_, x_;
  const Symbol* centre_;
  int64_t sum_ = 0;
};

}  // namespace ladder::entropy
