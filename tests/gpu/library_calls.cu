// Compares a GPU handle with a CPU handle on a sequence of calls that share the workspace: each call
// follows itself and every other one, so stale tables or counters give a wrong result.
// needs: kernels/api

#include <cmath>
#include <functional>
#include <random>

#include "harness/exit_code.h"
#include "kernels/cuda/resources.cuh"
#include "ladder/ladder.h"

using namespace ladder;

constexpr int kElementCount = 8192;
using Call = std::function<ladder_status(ladder_handle, const float* input, float* output)>;

Call make_conv_call(ladder_conv_shape shape) {
  return [=](ladder_handle handle, const float* input, float* output) {
    return ladder_conv2d(handle, &shape, input, input, output);
  };
}

Call make_entropy_call(int bit_depth, int window_size) {
  return [=](ladder_handle handle, const float* input, float* output) {
    return ladder_compute_local_entropy(handle, input, bit_depth, 5, 9, window_size, output);
  };
}

void check_status(ladder_status status) {
  if (status != LADDER_SUCCESS) throw std::runtime_error(ladder_get_last_error());
}

struct Handle : UniqueHandle<ladder_handle, ladder_destroy_handle> {
  explicit Handle(int device_index) { check_status(ladder_create_handle(&handle_, device_index)); }
};

int main() {
  return run_guarded("library_calls", [] {
    get_gpu_count();
    const Handle cpu(LADDER_DEVICE_CPU), gpu(0);
    const Call calls[] = {
        make_entropy_call(8, 7),
        make_conv_call({1, 16, 4, 4, 32, 3, 1, 1}),
        make_conv_call({1, 17, 5, 4, 40, 2, 1, 0}),
        [](ladder_handle handle, const float* input, float* output) {
          return ladder_sgemm(handle, 0, 1, 9, 10, 800, 2, input, 800, input, 800, 0, output, 10);
        },
        [](ladder_handle handle, const float* input, float* output) {
          return ladder_sort_keys(handle, LADDER_FLOAT32, input, output, kElementCount);
        },
        make_entropy_call(16, 3)};
    std::minstd_rand random(1);
    std::vector<float> input(kElementCount);
    for (float& value : input) value = float(int(random() % 9) - 4);
    const DeviceArray<float> device_input = copy_to_device(input);

    const auto verify_call = [&](size_t index) {
      std::vector<float> expected(kElementCount);
      const DeviceArray<float> output = copy_to_device(expected);
      check_status(calls[index](cpu, input.data(), expected.data()));
      check_status(calls[index](gpu, device_input.get(), output.get()));
      const std::vector<float> actual = copy_to_host(output.get(), kElementCount);
      for (int i = 0; i < kElementCount; ++i) {
        if (std::abs(actual[i] - expected[i]) < 1e-5f) continue;
        throw std::runtime_error(format_text("call %zu: output %d is %g, expected %g", index, i,
                                             actual[i], expected[i]));
      }
    };
    for (size_t first = 0; first < std::size(calls); ++first) {
      for (size_t second = 0; second <= first; ++second) {
        for (const size_t index : {first, second}) verify_call(index);
      }
    }
    return kExitCorrect;
  });
}
