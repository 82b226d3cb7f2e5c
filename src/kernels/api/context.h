// What a ladder_handle points to: one device's cached plans and workspace.
#pragma once

#include <memory>

#include "kernels/api/plan_cache.h"
#include "kernels/api/validation.h"
#include "kernels/conv/shape.h"
#include "kernels/entropy/shape.h"
#include "kernels/gemm/shape.h"
#include "kernels/sort/shape.h"

namespace ladder::api {

// The arguments are valid, and the output is not empty. `arrays` lists the pointers in them.
class Context {
 public:
  virtual ~Context() = default;
  virtual void set_stream(void* cuda_stream) = 0;
  virtual void run_kernel(const gemm::Shape&, const gemm::Arguments&, ArrayArguments arrays) = 0;
  virtual void run_kernel(const conv::Shape&, const conv::Arguments&, ArrayArguments arrays) = 0;
  virtual void run_kernel(const sort::Shape&, const sort::Arguments&, ArrayArguments arrays) = 0;
  virtual void run_kernel(const entropy::Shape&, const entropy::Arguments&,
                          ArrayArguments arrays) = 0;
};

std::unique_ptr<Context> make_cpu_context();
// Throws UnsupportedCaseError if the build has no CUDA code or the machine has no GPU.
std::unique_ptr<Context> make_gpu_context(int device_index);

// A Backend names its four plan types, owns the workspace, and has set_stream() and
//
//   void launch_plan(PlanCache<Shape, Plan>&, const Shape&, const Arguments&, ArrayArguments);
template <class Backend>
class BackendContext final : public Context {
 public:
  explicit BackendContext(auto... backend_arguments) : backend_(backend_arguments...) {}

  void set_stream(void* cuda_stream) override { backend_.set_stream(cuda_stream); }

  void run_kernel(const gemm::Shape& shape, const gemm::Arguments& arguments,
                  ArrayArguments arrays) override {
    backend_.launch_plan(gemm_plans_, shape, arguments, arrays);
  }
  void run_kernel(const conv::Shape& shape, const conv::Arguments& arguments,
                  ArrayArguments arrays) override {
    backend_.launch_plan(conv_plans_, shape, arguments, arrays);
  }
  void run_kernel(const sort::Shape& shape, const sort::Arguments& arguments,
                  ArrayArguments arrays) override {
    backend_.launch_plan(sort_plans_, shape, arguments, arrays);
  }
  void run_kernel(const entropy::Shape& shape, const entropy::Arguments& arguments,
                  ArrayArguments arrays) override {
    backend_.launch_plan(entropy_plans_, shape, arguments, arrays);
  }

 private:
  Backend backend_;
  PlanCache<gemm::Shape, typename Backend::GemmPlan> gemm_plans_;
  PlanCache<conv::Shape, typename Backend::ConvPlan> conv_plans_;
  PlanCache<sort::Shape, typename Backend::SortPlan> sort_plans_;
  PlanCache<entropy::Shape, typename Backend::EntropyPlan> entropy_plans_;
};

}  // namespace ladder::api
