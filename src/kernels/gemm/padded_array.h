#pragma once

#include "kernels/gemm/matrix.h"
#include "kernels/support/workspace.h"

namespace ladder::gemm {

// A matrix of 16-bit values in a workspace. Its rows are 16-byte aligned, as the tensor-core kernels
// require, and a long row starts on a 128-byte cache line.
template <class T>
class PaddedArray {
 public:
  PaddedArray(int rows, int cols, WorkspaceLayout& layout)
      : rows_(rows),
        cols_(cols),
        leading_dimension_(int(round_up(cols, cols < 512 ? 8 : 64))),
        array_(layout.add_array<T>(size_t(rows) * leading_dimension_)) {}

  Matrix<T> get(void* workspace) const {
    return {array_.get(workspace), rows_, cols_, leading_dimension_};
  }

 private:
  int rows_, cols_, leading_dimension_;
  WorkspaceArray<T> array_;
};

}  // namespace ladder::gemm
