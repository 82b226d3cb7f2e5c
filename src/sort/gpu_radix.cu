// The tuned version: a radix sort that reads and writes the keys once for each 8-bit digit.
//
// Builds on:  gpu_bitonic
// Bottleneck: The network makes n log² n comparisons, and over 100 passes through global memory for
//             a large input.
// Change:     Histogram all four digits in one pass, then partition the keys by each digit. A tile
//             gets its output offsets by decoupled lookback over the preceding tiles' counts
//             (Adinets and Merrill's Onesweep, arXiv 2206.01784), so no pass reads the keys twice.
//             The kernels are in src/kernels/sort/onesweep.cuh.
// Threads:    A block sorts one tile by the digit. Thread d runs the lookback for digit d.
// Memory:     A tile is reordered in shared memory, so that the stores of each digit coalesce.
// needs: kernels/sort

#include "harness/plan_solver.h"
#include "kernels/sort/gpu_plan.cuh"
#include "sort/common/problem.h"

std::unique_ptr<ladder::Solver> make_solver(const sort::Job& job) {
  return ladder::make_plan_solver(ladder::sort::GpuPlan({job.n, ladder::sort::KeyType::kUint32}),
                                  ladder::sort::Arguments{job.in, job.out});
}

int main(int argc, char** argv) { return ladder::on_gpu(make_solver).run(argc, argv); }
