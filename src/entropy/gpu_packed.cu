// The tuned GPU version: sliding histograms that are packed into registers.
//
// Builds on:  gpu_shared_banks
// Bottleneck: Each window is counted separately, although it shares 20 of its 25 elements with the
//             window above it, and each increment is a shared-memory load and store.
// Change:     Pack several counters into each register, so that one addition updates all of them.
//             A window is then the window above it, plus one row, minus one row, and one table
//             lookup covers two levels. The kernel is in src/kernels/entropy/packed_plan.cu.
// Threads:    A thread computes a strip of four adjacent columns from top to bottom. The threads
//             of a block fill one table together, and are independent after that.
// Memory:     The histograms are in registers. The table is in shared memory, with one copy in each
//             bank. Global memory is read in 4-byte words and written in 16-byte vectors.
// needs: kernels/entropy

#include "entropy/common/problem.h"
#include "harness/plan_solver.h"
#include "kernels/entropy/packed_plan.cuh"

std::unique_ptr<ladder::Solver> make_solver(const entropy::Job& job) {
  using namespace ladder::entropy;
  return ladder::make_plan_solver(PackedPlan(make_5x5_shape(job.rows, job.cols)),
                                  Arguments{job.in, job.out});
}

int main(int argc, char** argv) {
  return ladder::on_gpu(make_solver).with_hard_cases().run(argc, argv);
}
