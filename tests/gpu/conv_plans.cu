// Tests the parts of the plans' contract that the harness does not: misaligned arrays, a
// non-blocking stream and non-finite weights. Prints each failure, and exits with 1 if there is one.
// needs: kernels/conv

#include <cmath>
#include <cstdio>
#include <vector>

#include "harness/exit_code.h"
#include "harness/random.h"
#include "harness/sums.h"
#include "kernels/conv/cpu_plan.h"
#include "kernels/conv/gpu_plan.cuh"
#include "kernels/cuda/resources.cuh"

using namespace ladder;
using namespace ladder::conv;

// Small integers make every sum exact, so the results must equal the CPU plan's.
std::vector<float> make_integers(int64_t count) {
  const Random random(count, 0);
  std::vector<float> values(count);
  for (int64_t i = 0; i < count; ++i) values[i] = make_small_integer(random.get_bits(i));
  return values;
}

// Launches one plan repeatedly, with each array in turn misaligned by one element.
template <class Plan>
bool verify_plan(const Shape& shape, cudaStream_t stream) {
  const Plan plan(shape);
  const std::vector<float> input = make_integers(shape.get_input_count() + 1);
  std::vector<float> weights = make_integers(shape.get_weight_count() + 1);
  weights[1] = INFINITY;  // in filter 0, whose outputs must be the only ones affected
  const DeviceArray<float> device_input = copy_to_device(input),
                           device_weights = copy_to_device(weights);
  CUDA_CHECK(cudaDeviceSynchronize());
  std::vector<float> expected(shape.get_output_count());
  const DeviceArray<float> device_output(expected.size() + 1);
  const DeviceArray<std::byte> workspace(plan.get_workspace_bytes() + 1);

  for (int misaligned_array = 0; misaligned_array <= 3; ++misaligned_array) {
    const int input_offset = misaligned_array == 1, weight_offset = misaligned_array == 2;
    float* output = device_output.get() + (misaligned_array == 3);
    CpuPlan(shape).launch({&input[input_offset], &weights[weight_offset], expected.data()},
                          nullptr);
    CUDA_CHECK(cudaMemsetAsync(workspace.get(), 0xff, plan.get_workspace_bytes() + 1, stream));
    CUDA_CHECK(cudaMemsetAsync(output, 0xff, expected.size() * sizeof(float), stream));
    prepare_workspace(plan, workspace.get(), stream);
    plan.launch({device_input.get() + input_offset, device_weights.get() + weight_offset, output},
                workspace.get(), stream);
    CUDA_CHECK(cudaGetLastError());
    CUDA_CHECK(cudaStreamSynchronize(stream));
    const std::vector<float> actual = copy_to_host(output, expected.size());
    for (size_t i = 0; i < expected.size(); ++i) {
      // The infinite weight's product with the padding is either NaN or omitted.
      const bool is_filter_0 = i / shape.get_output_plane_size() % shape.filters == 0;
      const bool is_unspecified = is_filter_0 && shape.pad > 0;
      if (actual[i] == expected[i] || is_unspecified) continue;
      std::printf("%s, misaligned array %d: output %zu is %g, expected %g\n",
                  plan.get_code_path().c_str(), misaligned_array, i, actual[i], expected[i]);
      return false;
    }
  }
  return true;
}

int verify_all_plans() {
  cudaStream_t stream;
  CUDA_CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  bool is_correct = true;
  // Vectorizable rows with and without padding, a generic geometry, and split-K.
  for (const Shape& shape :
       {make_shape({2, 3, 10, 16, 3, 3, 1, 1}), make_shape({2, 20, 6, 8, 40, 1, 1, 0}),
        make_shape({1, 2, 13, 17, 5, 4, 3, 0}), make_shape({1, 120, 4, 4, 9, 3, 1, 1})}) {
    is_correct &= verify_plan<RegisterPlan>(shape, stream);
    is_correct &= verify_plan<ImplicitGemmPlan>(shape, stream);
    is_correct &= verify_plan<GpuPlan>(shape, stream);
#if LADDER_ARCH == 90
    is_correct &= verify_plan<SplitPlan>(shape, stream);
#endif
  }
  CUDA_CHECK(cudaStreamDestroy(stream));
  return is_correct ? 0 : 1;
}

int main() { return ladder::run_guarded("conv_plans", verify_all_plans); }
