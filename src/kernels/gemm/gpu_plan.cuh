// Float32 GEMM on the GPU, by the fastest kernel for the shape and the device.
#pragma once

#include <optional>
#include <string>

#include "kernels/gemm/simt_plan.cuh"
#if LADDER_ARCH == 90
#include "kernels/gemm/split_plan.cuh"
#endif

namespace ladder::gemm {

// If k is 0, the plan computes C = beta C, and reads neither A nor B.
class GpuPlan {
 public:
  explicit GpuPlan(const Shape& shape, SplitPolicy policy = SplitPolicy::kIfFaster);

  size_t get_workspace_bytes() const { return workspace_bytes_; }
  std::string get_code_path(void* workspace) const;
  void launch(const Arguments& arguments, void* workspace, cudaStream_t stream) const;

 private:
  Shape shape_;
  size_t workspace_bytes_ = 0;
  std::string simt_reason_ = "not built for Hopper (ARCH=90)";
  std::optional<SimtPlan> simt_plan_;
#if LADDER_ARCH == 90
  std::optional<SplitPlan> split_plan_;
#endif
};

}  // namespace ladder::gemm
