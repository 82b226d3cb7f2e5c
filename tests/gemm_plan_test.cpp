// needs: kernels/gemm

#include <gtest/gtest.h>

#include <array>
#include <cstring>

#include "gemm_problem.h"
#include "kernels/gemm/cpu_plan.h"
#include "kernels/support/host_memory.h"

namespace {

TEST(GemmCpuPlan, IsExactForEveryTransposeAndScalingAndWritesOnlyC) {
  // The shapes cross a microtile, a panel along each of m, n and k, and the threshold for threads.
  for (const auto [m, n, k] : std::vector<std::array<int, 3>>{{1, 1, 1},
                                                              {5, 3, 0},
                                                              {13, 33, 7},
                                                              {24, 64, 16},
                                                              {7, 9, 800},
                                                              {3100, 2, 3},
                                                              {2, 4100, 3},
                                                              {90, 110, 105}}) {
    for (unsigned variant = 0; variant < GemmProblem::kVariantCount; ++variant) {
      const GemmProblem problem(m, n, k, variant);
      const ladder::gemm::CpuPlan plan(problem.shape);
      const auto workspace = ladder::allocate_host(plan.get_workspace_bytes());
      std::memset(workspace.get(), 0xff, plan.get_workspace_bytes());
      std::vector<float> c = problem.c.values;
      plan.launch(
          problem.make_arguments(problem.a.values.data(), problem.b.values.data(), c.data()),
          workspace.get());
      ASSERT_EQ(problem.find_error(c), "");
    }
  }
}

}  // namespace
