// A histogram for each thread, which slides down a column.
//
// Builds on:  omp_sliding
// Bottleneck: A CPU has few cores, and each updates one count at a time.
// Change:     Tens of thousands of windows slide concurrently, in adjacent columns so that their
//             loads coalesce. An atomic addition updates a count and returns its old value in one
//             instruction, so a thread has many updates in flight. The kernel is in
//             src/kernels/entropy/sliding_gpu_plan.cu.
// Threads:    A thread computes consecutive rows of one column.
// Memory:     The histograms are in shared memory, with one bank for each lane. Those of 512 bins
//             or more are in global memory, in a workspace of up to 1 GiB.
// needs: kernels/entropy

#include "harness/plan_solver.h"
#include "image/common/problem.h"
#include "kernels/entropy/sliding_gpu_plan.cuh"

std::unique_ptr<ladder::Solver> make_solver(const image::Job& job) {
  return job.with_task([&]<class Symbol>(const image::Task<Symbol>& task) {
    return ladder::make_plan_solver(
        ladder::entropy::SlidingGpuPlan<Symbol>(job.window, task.get_shape()), task);
  });
}

int main(int argc, char** argv) { return ladder::on_gpu(make_solver).run(argc, argv); }
