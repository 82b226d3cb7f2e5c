// Deep layers on the tensor cores, with float32's accuracy.
//
// Builds on:  gpu_implicit_gemm
// Bottleneck: The float32 units: nearly every instruction is already a multiply-add.
// Change:     As in gemm/gpu_split, each value is split into a high and a low part, and three
//             tensor-core products are summed. The parts are TF32, which has float32's range, so no
//             pass has to compute a scale: a thread splits the inputs as it loads them. The kernel is
//             in src/kernels/conv/split_kernel.cuh.
// Threads:    One persistent block on each SM. A producer thread loads the weights. Each consumer
//             warpgroup has 64 pixels, and loads and splits inputs while the others multiply.
// Memory:     Sums and inputs are in registers, and stages of split weights in shared memory.
// needs: sm_90a kernels/conv

#include "conv/common/problem.h"
#include "harness/plan_solver.h"
#include "kernels/conv/split_plan.cuh"

std::unique_ptr<ladder::Solver> make_solver(const conv::Job& job) {
  return ladder::make_plan_solver(ladder::conv::SplitPlan(job.shape), job.get_arguments());
}

int main(int argc, char** argv) { return ladder::on_gpu(make_solver).run(argc, argv); }
