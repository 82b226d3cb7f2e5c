// The tuned CPU version: one vector of windows at a time, with 8-bit counts.
//
// Builds on:  omp
// Bottleneck: Each window is counted separately, with a scalar load and store for each element.
//             The vector units are unused.
// Change:     Transpose the histograms: one vector holds one level's counts for 16, 32 or 64
//             adjacent windows. The counts of 5-element columns are updated from row to row, five
//             columns sum to a window, and a byte shuffle looks up c log2 c for a full vector.
//             The kernel is in src/kernels/entropy/simd_kernel.cpp.
// Threads:    One for each core; each processes tiles of the array from top to bottom.
// Memory:     A tile's column counts, two levels per byte, stay in the L1 cache. The lookup tables
//             stay in registers.
// needs: kernels/entropy

#include "entropy/common/problem.h"
#include "harness/plan_solver.h"
#include "kernels/entropy/cpu_plan.h"
#include "kernels/entropy/window_5x5.h"

std::unique_ptr<ladder::Solver> make_solver(const entropy::Job& job) {
  using namespace ladder::entropy;
  return ladder::make_plan_solver(CpuPlan(make_5x5_shape(job.rows, job.cols)),
                                  Arguments{job.in, job.out});
}

int main(int argc, char** argv) {
  return ladder::on_cpu(make_solver).with_threads().with_hard_cases().run(argc, argv);
}
