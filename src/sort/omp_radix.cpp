// The tuned CPU version: a radix sort on every core, with most of its passes in the cache.
//
// Builds on:  cpu
// Bottleneck: One core makes n log n comparisons, and mispredicts the branches on many of them.
// Change:     Partition the keys into up to 1024 buckets by their most significant digit (MSD),
//             then sort each bucket from its least significant digit (LSD). Buckets that exceed the
//             cache are partitioned again. The code is in src/kernels/sort/cpu_plan.cpp.
// Threads:    Each partitions one chunk of the input, and then takes buckets from a dynamic
//             schedule. All threads cooperate on a bucket that holds a large fraction of the keys.
// Memory:     A second array of n keys, written in full cache lines from write-combining buffers.
//             The LSD passes stay in a core's L1 and L2 caches.
// needs: kernels/sort

#include "harness/plan_solver.h"
#include "kernels/sort/cpu_plan.h"
#include "sort/common/problem.h"

std::unique_ptr<ladder::Solver> make_solver(const sort::Job& job) {
  return ladder::make_plan_solver(ladder::sort::CpuPlan({job.n, ladder::sort::KeyType::kUint32}),
                                  ladder::sort::Arguments{job.in, job.out});
}

int main(int argc, char** argv) {
  return ladder::on_cpu(make_solver).with_threads().run(argc, argv);
}
