// A histogram that slides along the row, with an incrementally updated entropy.
//
// Builds on:  cpu
// Bottleneck: Adjacent windows differ by only one column, but each is counted separately.
// Change:     Add the column that enters and remove the one that leaves. Each update of a count
//             changes the sum of c log2 c by one table entry, so the cost of a pixel is
//             proportional to the window's side instead of its area. The kernel is in
//             src/kernels/entropy/sliding_cpu_plan.cpp.
// Threads:    One for each core; each processes tiles of the image.
// Memory:     For each thread, a histogram and a padded copy of its tile, so that the inner loop
//             has no bounds checks.
// needs: kernels/entropy

#include "harness/plan_solver.h"
#include "image/common/problem.h"
#include "kernels/entropy/sliding_cpu_plan.h"

std::unique_ptr<ladder::Solver> make_solver(const image::Job& job) {
  return job.with_task([&](const auto& task) {
    return ladder::make_plan_solver(ladder::entropy::SlidingCpuPlan(job.window, task.get_shape()),
                                    task);
  });
}

int main(int argc, char** argv) {
  return ladder::on_cpu(make_solver).with_threads().run(argc, argv);
}
