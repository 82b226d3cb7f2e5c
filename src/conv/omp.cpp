// Threads over the output rows, and SIMD along each row.
//
// Builds on:  cpu
// Bottleneck: One core accumulates one product at a time, with a bounds check for each.
// Change:     The loop along the row becomes the innermost one. The inputs for one filter tap are
//             first gathered, with the padding, so that this loop has no bounds check and unit
//             stride. The code is in src/kernels/conv/cpu_plan.cpp.
// Threads:    Each computes segments of 64 outputs of a row, for up to four filters at a time.
// Memory:     A segment's sums are in vector registers or the L1 cache, and are stored once.
// needs: kernels/conv

#include "conv/common/problem.h"
#include "harness/plan_solver.h"
#include "kernels/conv/cpu_plan.h"

std::unique_ptr<ladder::Solver> make_solver(const conv::Job& job) {
  return ladder::make_plan_solver(ladder::conv::CpuPlan(job.shape), job.get_arguments());
}

int main(int argc, char** argv) {
  return ladder::on_cpu(make_solver).with_threads().run(argc, argv);
}
