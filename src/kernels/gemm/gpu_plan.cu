#include "kernels/gemm/gpu_plan.cuh"

namespace ladder::gemm {
namespace {

__global__ void scale_matrix_kernel(Matrix<float> c, float beta) {
  const int64_t index = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index >= int64_t{c.rows} * c.cols) return;
  float& element = *c.get_element_pointer(index / c.cols, index % c.cols);
  element = beta == 0 ? 0 : beta * element;
}

}  // namespace

GpuPlan::GpuPlan(const Shape& shape, [[maybe_unused]] SplitPolicy policy) : shape_(shape) {
#if LADDER_ARCH == 90
  simt_reason_ = get_simt_reason(shape, get_sm_count(), policy);
  if (simt_reason_.empty()) {
    workspace_bytes_ = split_plan_.emplace(shape).get_workspace_bytes();
    return;
  }
#endif
  if (shape.k > 0) workspace_bytes_ = simt_plan_.emplace(shape).get_workspace_bytes();
}

std::string GpuPlan::get_code_path([[maybe_unused]] void* workspace) const {
#if LADDER_ARCH == 90
  if (split_plan_) return split_plan_->get_code_path(workspace);
#endif
  return "fp32 path: " + simt_reason_;
}

void GpuPlan::launch(const Arguments& arguments, void* workspace, cudaStream_t stream) const {
#if LADDER_ARCH == 90
  if (split_plan_) return split_plan_->launch(arguments, workspace, stream);
#endif
  if (simt_plan_) return simt_plan_->launch(arguments, workspace, stream);
  if (arguments.beta == 1) return;
  constexpr int kThreads = 256;
  scale_matrix_kernel<<<blocks_for(int64_t{shape_.m} * shape_.n, kThreads), kThreads, 0, stream>>>(
      make_operands(shape_, arguments).c, arguments.beta);
}

}  // namespace ladder::gemm
