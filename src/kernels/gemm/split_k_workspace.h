// Parallel split-K, for an output with too few tiles to occupy all SMs. Each partition of k writes a
// partial C to the workspace, and reduce_split_k() (split_k.cuh) sums them in a deterministic order.
#pragma once

#include "kernels/gemm/heuristics.h"
#include "kernels/gemm/matrix.h"
#include "kernels/support/workspace.h"

namespace ladder::gemm {

struct SplitKParams {
  int partition_count;
  int partition_size;  // along k; the last partition can be shorter
  int row_stride;      // the partial results are stacked, this many rows apart
};

class SplitKWorkspace {
 public:
  SplitKWorkspace() = default;

  // For a `rows` x `cols` output whose tiles have `tile_rows` rows. Adds an array to `layout`.
  SplitKWorkspace(int rows, int cols, int k, int max_partition_count, int tile_rows,
                  WorkspaceLayout& layout) {
    const int partition_size = get_partition_size(k, max_partition_count);
    params_ = {int(ceil_div(k, partition_size)), partition_size, int(round_up(rows, tile_rows))};
    if (!is_split()) return;
    partials_ = {nullptr, params_.partition_count * params_.row_stride, cols,
                 int(round_up(cols, 4))};
    array_ = layout.add_array<float>(size_t(partials_.rows) * partials_.leading_dimension);
  }

  const SplitKParams& get_params() const { return params_; }
  bool is_split() const { return params_.partition_count > 1; }

  // The matrix that the product's kernel writes: the partial results, or `c` if k is not split.
  Matrix<float> get_output(const Matrix<float>& c, void* workspace) const {
    if (!is_split()) return c;
    return {array_.get(workspace), partials_.rows, partials_.cols, partials_.leading_dimension};
  }

  // The operation of that kernel's epilogue. If k is split, the reduction applies `combine`.
  LinearCombination get_epilogue(LinearCombination combine) const {
    return is_split() ? LinearCombination{} : combine;
  }

 private:
  SplitKParams params_{};
  Matrix<float> partials_{};
  WorkspaceArray<float> array_;
};

}  // namespace ladder::gemm
