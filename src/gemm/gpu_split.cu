// Float32 in, float32 out and float32 accuracy, on the tensor cores.
//
// Builds on:  gpu_wgmma
// Bottleneck: Tensor cores take 16-bit operands, and truncate as they accumulate.
// Change:     Split each value into a high and a low fp16 part, and sum high x high, high x low and
//             low x high (Ootomo and Yokota, arXiv 2203.03341). Only 64 values of k accumulate
//             inside the tensor cores; those sums are added outside, with rounding. Tiles whose
//             values cannot be split go to gpu_pipelined's kernel. The code is in
//             kernels/gemm/split_plan.cu and split_operands.cuh, and is what ladder_sgemm runs.
// Threads:    As gpu_wgmma, with tiles up to 128 columns wide, after two passes over A and B.
// Memory:     Three sets of accumulators in registers. A stage in shared memory holds all four
//             parts, so the three products share their loads. The parts are as large as A and B.
// needs: kernels/gemm

#include "gemm/common/plan_solver.h"
#include "kernels/gemm/gpu_plan.cuh"

using namespace gemm;
using ladder::gemm::SplitPolicy;

auto make_solver(const Job& job) {
  const bool is_forced = job.settings.at("split") == "always";
  return make_gemm_solver<ladder::gemm::GpuPlan>(
      job, is_forced ? SplitPolicy::kAlways : SplitPolicy::kIfFaster);
}

int main(int argc, char** argv) {
  ladder::Setting split =
      ladder::choice("split", "when to use the tensor cores", {"auto", "always"});
  split.swept_values.clear();
  return ladder::on_gpu(make_solver).with(split).with_hard_cases().run(argc, argv);
}
