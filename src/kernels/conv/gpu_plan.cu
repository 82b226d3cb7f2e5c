#include "kernels/conv/gpu_plan.cuh"

namespace ladder::conv {

GpuPlan::AnyPlan GpuPlan::select_plan(const Shape& shape) {
  const Algorithm algorithm = select_algorithm(shape, get_sm_count(), LADDER_ARCH == 90);
  if (algorithm == Algorithm::kRegister) return RegisterPlan(shape);
#if LADDER_ARCH == 90
  if (algorithm == Algorithm::kSplit) return SplitPlan(shape);
#endif
  return ImplicitGemmPlan(shape);
}

GpuPlan::GpuPlan(const Shape& shape) : plan_(select_plan(shape)) {}

size_t GpuPlan::get_workspace_bytes() const {
  return std::visit([](const auto& plan) { return plan.get_workspace_bytes(); }, plan_);
}

std::string GpuPlan::get_code_path() const {
  return std::visit([](const auto& plan) { return plan.get_code_path(); }, plan_);
}

void GpuPlan::prepare_workspace(void* workspace, cudaStream_t stream) const {
  std::visit([&](const auto& plan) { ladder::prepare_workspace(plan, workspace, stream); }, plan_);
}

void GpuPlan::launch(const Arguments& arguments, void* workspace, cudaStream_t stream) const {
  std::visit([&](const auto& plan) { plan.launch(arguments, workspace, stream); }, plan_);
}

}  // namespace ladder::conv
