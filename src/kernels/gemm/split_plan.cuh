// Float32 GEMM with float32 accuracy on Hopper's tensor cores (Ootomo and Yokota, arXiv 2203.03341).
// Each operand is split into a high and a low fp16 part, and the result is the sum of high x high,
// high x low and low x high. "Split" here is operand splitting, not split-K.
#pragma once

#include <cuda_fp16.h>

#include <string>

#include "kernels/gemm/line_scales.cuh"
#include "kernels/gemm/padded_array.h"
#include "kernels/gemm/split_k_workspace.h"

namespace ladder::gemm {

class SplitPlan {
 public:
  explicit SplitPlan(const Shape& shape);

  size_t get_workspace_bytes() const { return layout_.get_total_bytes(); }
  // Synchronizes, to read how many tiles the last launch left to the float32 kernel.
  std::string get_code_path(void* workspace) const;
  void launch(const Arguments& arguments, void* workspace, cudaStream_t stream) const;

 private:
  FallbackTilesPredicate get_scales(void* workspace) const;

  Shape shape_;
  KernelConfig config_;
  WorkspaceLayout layout_;
  PaddedArray<__half> a_high_, a_low_, b_high_, b_low_;
  size_t scale_word_count_;
  WorkspaceArray<uint32_t> scale_words_;
  SplitKWorkspace split_k_, fallback_split_k_;
};

}  // namespace ladder::gemm
