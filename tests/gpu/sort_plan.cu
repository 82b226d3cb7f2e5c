// Checks the GPU sort plan against std::sort: every kernel configuration and key type, in place and
// out of place, at every alignment. Prints each failed case, and exits with 1 if there is one.
// needs: kernels/sort

#include <cstdio>

#include "../sort_keys.h"
#include "harness/exit_code.h"
#include "harness/gpu.cuh"
#include "kernels/cuda/resources.cuh"
#include "kernels/sort/gpu_plan.cuh"

using namespace ladder::sort;
using namespace sort_test;

// Sorts with a poisoned workspace, and also checks the guard elements and the input.
// is_aliased sorts in place.
bool check_plan(const GpuPlan& plan, const Keys& keys, const Keys& expected, size_t offset,
                bool is_aliased) {
  const Keys guarded_keys = add_guards(keys, offset);
  const auto input = ladder::copy_to_device(guarded_keys);
  const auto output =
      is_aliased ? input : ladder::copy_to_device(add_guards(Keys(keys.size()), offset));
  const auto workspace =
      ladder::copy_to_device(std::vector<uint8_t>(plan.get_workspace_bytes() + 1, 0xff));
  const ladder::Stream stream;
  plan.launch({input.get() + offset, output.get() + offset}, workspace.get(), stream);
  CUDA_CHECK(cudaGetLastError());
  CUDA_CHECK(cudaStreamSynchronize(stream));
  return ladder::copy_to_host(output.get(), guarded_keys.size()) == add_guards(expected, offset) &&
         (is_aliased || ladder::copy_to_host(input.get(), guarded_keys.size()) == guarded_keys);
}

int count_failures(int64_t key_count, const GpuConfig& config, std::mt19937& random) {
  int failure_count = 0;
  for (const KeyType key_type : kKeyTypes) {
    const Keys keys = generate_mixed_keys(key_count, random);
    const Keys expected = sort_with_reference(keys, key_type);
    const GpuPlan plan({key_count, key_type}, config);
    for (size_t offset = 4; offset < 8; ++offset) {
      const bool is_aliased = (offset + key_count) % 2;
      if (check_plan(plan, keys, expected, offset, is_aliased)) continue;
      ++failure_count;
      std::printf("wrong: %s, key_count=%zu key_type=%d offset=%zu is_aliased=%d\n",
                  plan.get_code_path().c_str(), keys.size(), int(key_type), offset, is_aliased);
    }
  }
  return failure_count;
}

int main() {
  return ladder::run_guarded("sort_plan", [] {
    ladder::open_gpu(0);
    std::mt19937 random(15);
    int failure_count = 0;
    for (const int key_count : {1, 2, 2048, 2049, 5121, 8192, 8193, 12'290})
      failure_count += count_failures(key_count, select_gpu_config(key_count, 132), random);
    // The configurations of large inputs, on three tiles.
    for (const bool has_64_bit_counts : {false, true})
      failure_count += count_failures(16'387, {kLargeTile, 3, has_64_bit_counts}, random);
    return failure_count == 0 ? 0 : 1;
  });
}
