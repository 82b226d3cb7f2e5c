// Runs one of the library's plans (kernels/support/workspace.h) as a version: a GPU plan in a .cu
// file, and a CPU plan in a .cpp file.
#pragma once

#include <cstring>
#include <memory>
#include <utility>

#include "harness/version.h"
#include "kernels/support/host_memory.h"

namespace ladder {

template <class Plan, class Arguments>
class PlanSolver : public Solver {
 public:
  // The workspace is poisoned, so that a plan that relies on its contents fails verification.
  PlanSolver(Plan plan, const Arguments& arguments)
      : plan_(std::move(plan)), arguments_(arguments) {
    const size_t bytes = plan_.get_workspace_bytes();
    if (bytes == 0) return;
#ifdef __CUDACC__
    workspace_ = allocate_device(bytes);
    CUDA_CHECK(cudaMemset(workspace_.get(), 0xff, bytes));
    prepare_workspace(plan_, workspace_.get(), cudaStream_t{});
#else
    workspace_ = allocate_host(bytes);
    std::memset(workspace_.get(), 0xff, bytes);
#endif
  }

#ifdef __CUDACC__
  void launch() override { plan_.launch(arguments_, workspace_.get(), cudaStream_t{}); }
#else
  void launch() override { plan_.launch(arguments_, workspace_.get()); }
#endif

  std::optional<size_t> get_workspace_bytes() override { return plan_.get_workspace_bytes(); }

  // A plan whose path depends on the data reads it from the workspace of the last launch.
  std::string get_code_path() override {
    if constexpr (requires { plan_.get_code_path(workspace_.get()); }) {
      return plan_.get_code_path(workspace_.get());
    } else if constexpr (requires { plan_.get_code_path(); }) {
      return plan_.get_code_path();
    } else {
      return {};
    }
  }

 private:
  Plan plan_;
  Arguments arguments_;
  std::shared_ptr<void> workspace_;
};

template <class Plan, class Arguments>
std::unique_ptr<Solver> make_plan_solver(Plan plan, const Arguments& arguments) {
  return std::make_unique<PlanSolver<Plan, Arguments>>(std::move(plan), arguments);
}

}  // namespace ladder
