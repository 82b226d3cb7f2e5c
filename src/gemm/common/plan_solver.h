// Connects a job to one of the library's GEMM plans.
#pragma once

#include "gemm/common/problem.h"
#include "harness/plan_solver.h"
#include "kernels/gemm/shape.h"

namespace gemm {

template <class Plan, class Operand, Format kFormat, class... PlanOptions>
std::unique_ptr<ladder::Solver> make_gemm_solver(const JobIn<Operand, kFormat>& job,
                                                 PlanOptions... options) {
  return ladder::make_plan_solver(
      Plan({job.m, job.n, job.k}, options...),
      ladder::gemm::TypedArguments<Operand>{job.a, job.k, job.b, job.n, job.c, job.n});
}

}  // namespace gemm
