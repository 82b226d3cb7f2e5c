// The workspace arrays that both implicit-GEMM plans use: the tap table, and split-K's partial sums.
#pragma once

#include <cstdint>

#include "kernels/conv/heuristics.h"
#include "kernels/gemm/split_k_workspace.h"

namespace ladder::conv {

// The position within a window of one row of the im2col matrix. With a table of these, a mainloop
// finds an input without division.
template <class Offset>
struct alignas(2 * sizeof(Offset)) Tap {
  Offset input_offset;            // from the window's first element
  uint32_t packed_filter_offset;  // pack_coordinates(dy, dx)
};

template <class Offset>
struct GemmWorkspace {
  // `tap_padding_count` is how far the mainloop's prefetches can read past the last tap.
  GemmWorkspace(const Shape& shape, const GemmConfig& config, int tap_padding_count)
      : tap_count(shape.get_reduction_size() + tap_padding_count),
        taps(layout.add_array<Tap<Offset>>(tap_count)),
        split_k_columns(config.split_k.partition_count > 1 ? int(shape.get_output_count()) : 0),
        split_k(1, split_k_columns, shape.get_reduction_size(), config.split_k.partition_count, 1,
                layout) {}

  // Split-K treats the entire output as a matrix with one row.
  gemm::Matrix<float> make_output_row(float* output) const {
    return {output, 1, split_k_columns, 0};
  }

  WorkspaceLayout layout;
  int tap_count;
  WorkspaceArray<Tap<Offset>> taps;
  int split_k_columns;  // 0 without split-K, when the output's size may exceed `int`
  gemm::SplitKWorkspace split_k;
};

}  // namespace ladder::conv
