// C = A B on Hopper's tensor cores, with bfloat16 operands and float32 accumulation.
#pragma once

#include <cuda_bf16.h>

#include <string>

#include "kernels/gemm/padding.cuh"
#include "kernels/gemm/split_k_workspace.h"

namespace ladder::gemm {

class WgmmaPlan {
 public:
  explicit WgmmaPlan(const Shape& shape);

  size_t get_workspace_bytes() const { return layout_.get_total_bytes(); }
  std::string get_code_path() const {
    return format_text("tiles of %dx%d", kHopperTileM, config_.tile_n);
  }
  void launch(const TypedArguments<__nv_bfloat16>& arguments, void* workspace,
              cudaStream_t stream) const;

 private:
  KernelConfig config_;
  WorkspaceLayout layout_;
  OperandPadding<__nv_bfloat16> padding_;
  SplitKWorkspace split_k_;
};

}  // namespace ladder::gemm
