#include "kernels/entropy/gpu_plan.cuh"

namespace ladder::entropy {
namespace {

Arguments convert_arguments(const PackedPlan&, const Shape&, const Arguments& arguments) {
  return arguments;
}

template <class Symbol>
Task<Symbol> convert_arguments(const SlidingGpuPlan<Symbol>&, const Shape& shape,
                               const Arguments& arguments) {
  return make_task<Symbol>(shape, arguments);
}

}  // namespace

GpuPlan::AnyPlan GpuPlan::select_plan(const Shape& shape) {
  validate_shape(shape);
  if (is_5x5_shape(shape)) return PackedPlan(shape);
  const Window window(shape.window_size, false);
  if (shape.bit_depth == 4) return SlidingGpuPlan<MaskedUint4>(window, make_task_shape(shape));
  if (shape.bit_depth == 8) return SlidingGpuPlan<uint8_t>(window, make_task_shape(shape));
  return SlidingGpuPlan<uint16_t>(window, make_task_shape(shape));
}

size_t GpuPlan::get_workspace_bytes() const {
  return std::visit([](const auto& plan) { return plan.get_workspace_bytes(); }, plan_);
}

std::string GpuPlan::get_code_path() const {
  return std::visit([](const auto& plan) -> std::string { return plan.get_code_path(); }, plan_);
}

void GpuPlan::prepare_workspace(void* workspace, cudaStream_t stream) const {
  std::visit([&](const auto& plan) { ladder::prepare_workspace(plan, workspace, stream); }, plan_);
}

void GpuPlan::launch(const Arguments& arguments, void* workspace, cudaStream_t stream) const {
  std::visit(
      [&](const auto& plan) {
        plan.launch(convert_arguments(plan, shape_, arguments), workspace, stream);
      },
      plan_);
}

}  // namespace ladder::entropy
