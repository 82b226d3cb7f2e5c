// The tuned CPU path: packed, blocked for each cache, vectorized and threaded.
//
// Builds on:  cpu
// Bottleneck: Each multiply-add takes two loads and a store, and B misses the caches every time.
// Change:     A microkernel keeps a small tile of C in vector registers while it sums over a range
//             of k. A and B are first packed into the order in which it reads them. The code is in
//             kernels/gemm/cpu_plan.cpp and cpu_microkernel.h.
// Threads:    One for each core. They pack a panel together, then take blocks of C dynamically.
// Memory:     A microtile of C in registers, its rows of A in L1, a block's columns of B in L2, and
//             the packed panels in L3.
// needs: kernels/gemm

#include "gemm/common/plan_solver.h"
#include "kernels/gemm/cpu_plan.h"

using namespace gemm;

auto make_solver(const Job& job) { return make_gemm_solver<ladder::gemm::CpuPlan>(job); }

int main(int argc, char** argv) {
  return ladder::on_cpu(make_solver).with_threads().with_hard_cases().run(argc, argv);
}
