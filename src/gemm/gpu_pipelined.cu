// The tuned plain-float32 path: warp tiles, 16-byte loads, and a multistage mainloop.
//
// Builds on:  gpu_register_tiled
// Bottleneck: A block stalls while its tiles load, and loading takes many instructions.
// Change:     Asynchronous copies keep several pairs of tiles in flight, and shared memory is read
//             16 bytes at a time. The kernel is kernels/gemm/simt_kernel.cuh, with mainloop.cuh and
//             thread_accumulators.cuh.
// Threads:    A block computes a 128x128 tile of C, or a smaller one if C is small. A warp takes a
//             rectangle of it, so that its lanes share their loads, and a thread has up to 64
//             accumulators. With too few tiles, k is partitioned (split_k.cuh). A C of only a few
//             rows or columns has a separate kernel (skinny_kernel.cuh).
// Memory:     Accumulators in registers; three stages of tiles in shared memory. GPUs without
//             cp.async use two stages, filled through registers.
// needs: kernels/gemm

#include "gemm/common/plan_solver.h"
#include "kernels/gemm/simt_plan.cuh"

using namespace gemm;

auto make_solver(const Job& job) { return make_gemm_solver<ladder::gemm::SimtPlan>(job); }

int main(int argc, char** argv) {
  return ladder::on_gpu(make_solver).with_hard_cases().run(argc, argv);
}
