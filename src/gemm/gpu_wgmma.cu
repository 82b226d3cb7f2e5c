// Hopper's tensor cores through wgmma, fed by the TMA, with bf16 operands.
//
// Builds on:  gpu_wmma
// Bottleneck: The warps that multiply also copy, wait at barriers and load fragments.
// Change:     Everything becomes asynchronous. The TMA fills shared memory, the tensor cores read
//             it directly, and the warps only issue and await the two. The persistent kernel is
//             kernels/gemm/hopper_kernel.cuh, and its mainloop is in wgmma_plan.cu.
// Threads:    One block on each SM computes tiles of 128 rows and up to 256 columns. One producer
//             thread loads, and two consumer warpgroups multiply 64 rows each.
// Memory:     Float32 accumulators in registers; four or more stages in shared memory, through
//             which the epilogue also passes. Unaligned rows are first copied with padding.
// needs: sm_90a kernels/gemm

#include "gemm/common/plan_solver.h"
#include "gemm/common/sixteen_bit.cuh"
#include "kernels/gemm/wgmma_plan.cuh"

using namespace gemm;

auto make_solver(const Bfloat16Job& job) { return make_gemm_solver<ladder::gemm::WgmmaPlan>(job); }

int main(int argc, char** argv) {
  return ladder::on_gpu(make_solver).with_hard_cases().run(argc, argv);
}
