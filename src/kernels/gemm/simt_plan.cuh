// Float32 GEMM on the CUDA cores, for any GPU. k must be at least 1.
#pragma once

#include <optional>
#include <string>

#include "kernels/cuda/runtime.cuh"
#include "kernels/gemm/split_k_workspace.h"

namespace ladder::gemm {

class SimtPlan {
 public:
  explicit SimtPlan(const Shape& shape);

  size_t get_workspace_bytes() const { return layout_.get_total_bytes(); }
  std::string get_code_path() const;
  void launch(const Arguments& arguments, void* workspace, cudaStream_t stream) const;

 private:
  Shape shape_;
  std::optional<SkinnyConfig> skinny_config_;
  int tile_size_ = 0;  // unless the product is skinny
  WorkspaceLayout layout_;
  SplitKWorkspace split_k_;
};

}  // namespace ladder::gemm
