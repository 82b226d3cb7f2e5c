// The innermost loop of the CPU's GEMM, which keeps a microtile of C in vector registers.
#pragma once

#include <cstdint>
#include <cstring>

#include "kernels/gemm/matrix.h"

namespace ladder::gemm {

// A microtile is two vectors wide, and has as many rows as the registers allow.
#if defined(__AVX512F__)
constexpr int kVectorLanes = 16, kMicrotileRows = 12;
#elif defined(__AVX__)
constexpr int kVectorLanes = 8, kMicrotileRows = 6;
#else
constexpr int kVectorLanes = 4, kMicrotileRows = 6;
#endif
constexpr int kMicrotileCols = 2 * kVectorLanes;
constexpr int kMaxPanelK = 384;

using FloatVector = float __attribute__((vector_size(kVectorLanes * sizeof(float))));

// The rows of A and the columns of B for one microtile, padded with zeros.
struct alignas(64) MicropanelA {
  float values[kMicrotileRows]
              [kMaxPanelK + 16];  // the padding maps the rows to different cache sets
};
struct MicropanelB {
  float values[kMaxPanelK][kMicrotileCols];
};

// Multiplies the first `k_count` values of the micropanels, and combines the result with `c`, which
// is at most a microtile.
inline void run_microkernel(const MicropanelA& a, const MicropanelB& b, int k_count,
                            const Matrix<float>& c, LinearCombination combine) {
  for (int row = 0; row < c.rows; ++row) {
    __builtin_prefetch(c.get_element_pointer(row, 0), 1);
    __builtin_prefetch(c.get_element_pointer(row, c.cols - 1), 1);
  }
  FloatVector sums[kMicrotileRows][2] = {};
#pragma GCC unroll 4
  for (int k = 0; k < k_count; ++k) {
    const auto* b_vectors = reinterpret_cast<const FloatVector*>(b.values[k]);
#pragma GCC unroll 12
    for (int row = 0; row < kMicrotileRows; ++row) {
      sums[row][0] += a.values[row][k] * b_vectors[0];
      sums[row][1] += a.values[row][k] * b_vectors[1];
    }
  }
  const auto store_rows = [&, c](size_t row_bytes) {
#pragma GCC unroll 12
    for (int row = 0; row < kMicrotileRows; ++row) {
      if (row == c.rows) break;
      FloatVector values[2] = {};
      if (combine.beta != 0) std::memcpy(values, c.get_element_pointer(row, 0), row_bytes);
      values[0] = combine.alpha * sums[row][0] + combine.beta * values[0];
      values[1] = combine.alpha * sums[row][1] + combine.beta * values[1];
      std::memcpy(c.get_element_pointer(row, 0), values, row_bytes);
    }
  };
  // With a constant size, the usual case compiles to plain vector loads and stores.
  c.cols == kMicrotileCols ? store_rows(kMicrotileCols * sizeof(float))
                           : store_rows(c.cols * sizeof(float));
}

}  // namespace ladder::gemm
