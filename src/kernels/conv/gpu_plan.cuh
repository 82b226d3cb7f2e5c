// Convolution on the current GPU, with the kernel that select_algorithm() estimates to be fastest.
#pragma once

#include <string>
#include <variant>

#include "kernels/conv/implicit_gemm_plan.cuh"
#include "kernels/conv/register_plan.cuh"
#include "kernels/conv/split_plan.cuh"

namespace ladder::conv {

class GpuPlan {
 public:
  explicit GpuPlan(const Shape& shape);

  size_t get_workspace_bytes() const;
  std::string get_code_path() const;
  void prepare_workspace(void* workspace, cudaStream_t stream) const;
  void launch(const Arguments& arguments, void* workspace, cudaStream_t stream) const;

 private:
#if LADDER_ARCH == 90
  using AnyPlan = std::variant<RegisterPlan, ImplicitGemmPlan, SplitPlan>;
#else
  using AnyPlan = std::variant<RegisterPlan, ImplicitGemmPlan>;
#endif

  static AnyPlan select_plan(const Shape& shape);

  AnyPlan plan_;
};

}  // namespace ladder::conv
