// Verifies the float32 GPU plan on every transpose, scaling and alignment, on a non-blocking stream.
// On Hopper it forces the tensor cores too, with and without tiles for the float32 fallback.
// needs: kernels/gemm

#include <array>

#include "../gemm_problem.h"
#include "harness/exit_code.h"
#include "harness/gpu.cuh"
#include "kernels/cuda/resources.cuh"
#include "kernels/gemm/gpu_plan.cuh"

using namespace ladder;

struct NonBlockingStream : UniqueHandle<cudaStream_t, cudaStreamDestroy> {
  NonBlockingStream() { CUDA_CHECK(cudaStreamCreateWithFlags(&handle_, cudaStreamNonBlocking)); }
};

void verify_plan(const GemmProblem& problem, gemm::SplitPolicy policy, cudaStream_t stream) {
  const gemm::GpuPlan plan(problem.shape, policy);
  const DeviceArray<char> workspace(plan.get_workspace_bytes() + 1);
  CUDA_CHECK(cudaMemset(workspace.get(), 0xff, plan.get_workspace_bytes()));
  const DeviceArray<float> a = copy_to_device(problem.a.values),
                           b = copy_to_device(problem.b.values),
                           c = copy_to_device(problem.c.values);
  CUDA_CHECK(cudaDeviceSynchronize());
  plan.launch(problem.make_arguments(a.get(), b.get(), c.get()), workspace.get(), stream);
  CUDA_CHECK(cudaGetLastError());
  CUDA_CHECK(cudaStreamSynchronize(stream));
  const std::string error = problem.find_error(copy_to_host(c.get(), problem.c.values.size()));
  if (!error.empty()) throw std::runtime_error(plan.get_code_path(workspace.get()) + ": " + error);
}

int main() {
  return run_guarded("gemm_plan", [] {
    open_gpu(0);
    const NonBlockingStream stream;
    // The skinny kernel in both orientations, and tiles with and without split-K and vector accesses.
    std::vector<std::array<int, 3>> shapes = {
        {5, 3, 0},    {1, 1, 1},     {3, 301, 70},   {301, 7, 70},   {1, 9, 3001},
        {33, 35, 37}, {12, 20, 900}, {120, 128, 36}, {250, 255, 33}, {260, 388, 32}};
    if (kGpu.can_measure_time)
      shapes.insert(shapes.end(),
                    {{1500, 1400, 40}, {1531, 1399, 41}, {700, 650, 70}, {270, 130, 3000}});
    for (const auto [m, n, k] : shapes) {
      for (unsigned variant = 0; variant < GemmProblem::kVariantCount; ++variant) {
        GemmProblem problem(m, n, k, variant);
        verify_plan(problem, gemm::SplitPolicy::kIfFaster, stream);
        if (LADDER_ARCH != 90 || k == 0) continue;
        verify_plan(problem, gemm::SplitPolicy::kAlways, stream);
        problem.add_outliers();
        verify_plan(problem, gemm::SplitPolicy::kAlways, stream);
      }
    }
    return kExitCorrect;
  });
}
