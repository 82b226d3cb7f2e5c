// Runs the OpenMP plans.
#include <omp.h>

#include "kernels/api/context.h"
#include "kernels/conv/cpu_plan.h"
#include "kernels/entropy/cpu_plan.h"
#include "kernels/gemm/cpu_plan.h"
#include "kernels/sort/cpu_plan.h"
#include "kernels/support/host_memory.h"

namespace ladder::api {
namespace {

class CpuBackend {
 public:
  using GemmPlan = gemm::CpuPlan;
  using ConvPlan = conv::CpuPlan;
  using SortPlan = sort::CpuPlan;
  using EntropyPlan = entropy::CpuPlan;

  static void set_stream(void* cuda_stream) {
    if (!cuda_stream) return;
    throw InvalidArgumentError(
        format_text("cuda_stream must be NULL for a CPU handle, got %p", cuda_stream));
  }

  void launch_plan(auto& plans, const auto& shape, const auto& arguments, ArrayArguments) {
    const auto& plan = plans.get_plan(shape, omp_get_max_threads());
    plan.launch(arguments, reserve_workspace(plan.get_workspace_bytes()));
  }

 private:
  void* reserve_workspace(size_t bytes) {
    if (bytes > capacity_bytes_) {
      *this = {};  // frees the old workspace first
      workspace_ = allocate_host(bytes);
      capacity_bytes_ = bytes;
    }
    return workspace_.get();
  }

  std::shared_ptr<void> workspace_;
  size_t capacity_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Context> make_cpu_context() {
  return std::make_unique<BackendContext<CpuBackend>>();
}

// gpu_backend.cu overrides this definition in a build with CUDA.
[[gnu::weak]] std::unique_ptr<Context> make_gpu_context(int device_index) {
  throw UnsupportedCaseError(
      format_text("device_index is %d, but this library was built without CUDA", device_index));
}

}  // namespace ladder::api
