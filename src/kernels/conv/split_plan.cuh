// Convolution as an implicit GEMM on Hopper's tensor cores, with float32's accuracy. "Split" refers
// to the operands (tf32_split.cuh), not to split-K. It exists only if LADDER_ARCH is 90.
#pragma once

#include <string>

#include "kernels/conv/gemm_workspace.h"
#include "kernels/cuda/runtime.cuh"

namespace ladder::conv {

class SplitPlan {
 public:
  // Throws UnsupportedCaseError unless has_32_bit_window_offsets(shape).
  explicit SplitPlan(const Shape& shape);

  size_t get_workspace_bytes() const { return arrays_.layout.get_total_bytes(); }
  std::string get_code_path() const;
  void prepare_workspace(void* workspace, cudaStream_t stream) const;
  void launch(const Arguments& arguments, void* workspace, cudaStream_t stream) const;

 private:
  gemm::Matrix<float> get_weight_matrix(WorkspaceArray<float> array, void* workspace) const;

  Shape shape_;
  int sm_count_;
  GemmConfig config_;
  GemmWorkspace<int> arrays_;
  int weight_leading_dimension_;  // the TMA requires 16-byte aligned rows
  WorkspaceArray<float> high_weights_, low_weights_;
};

}  // namespace ladder::conv
