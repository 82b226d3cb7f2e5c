// Register tiling: the tuned direct convolution for few channels and filters.
//
// Builds on:  gpu_tiled
// Bottleneck: Each multiply-add still needs two loads and a loop iteration, and each filter reads
//             the input again.
// Change:     A thread accumulates a tile of outputs for up to four filters. It loads the tile's
//             inputs once, and reuses each weight for the entire tile. With a compile-time kernel
//             size and stride the loops unroll, and memory bandwidth becomes the limit. The kernels
//             are in src/kernels/conv/register_plan.cu.
// Threads:    A thread has several rows of four outputs, or of one if the rows are not aligned for
//             16-byte accesses. Uncommon kernel sizes and strides use a generic kernel.
// Memory:     Sums and inputs are in registers, and weights in shared memory. Adjacent threads read
//             their common halo through the caches.
// needs: kernels/conv

#include "conv/common/problem.h"
#include "harness/plan_solver.h"
#include "kernels/conv/register_plan.cuh"

std::unique_ptr<ladder::Solver> make_solver(const conv::Job& job) {
  return ladder::make_plan_solver(ladder::conv::RegisterPlan(job.shape), job.get_arguments());
}

int main(int argc, char** argv) {
  return ladder::on_gpu(make_solver).with_hard_cases().run(argc, argv);
}
