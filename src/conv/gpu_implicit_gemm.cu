// Implicit GEMM: the same product without storing the im2col matrix, for deep layers.
//
// Builds on:  gpu_im2col
// Bottleneck: The im2col matrix is written to global memory only to be read back.
// Change:     The GEMM's tile loader reads the input directly. A table gives each tap's offset
//             within a window, so that the loader needs no division. The kernel is in
//             src/kernels/conv/implicit_gemm_plan.cu.
// Threads:    A block computes a tile of filters x pixels, as in gemm/gpu_pipelined, and a thread
//             loads the inputs of one pixel. If there are too few tiles for all SMs, split-K is used.
// Memory:     Sums are in registers, stages of tiles in shared memory, the table in global memory.
// needs: kernels/conv

#include "conv/common/problem.h"
#include "harness/plan_solver.h"
#include "kernels/conv/implicit_gemm_plan.cuh"

std::unique_ptr<ladder::Solver> make_solver(const conv::Job& job) {
  return ladder::make_plan_solver(ladder::conv::ImplicitGemmPlan(job.shape), job.get_arguments());
}

int main(int argc, char** argv) { return ladder::on_gpu(make_solver).run(argc, argv); }
