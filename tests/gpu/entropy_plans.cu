// Verifies the entropy library's CpuPlan and GpuPlan with every alignment of the arrays, a poisoned
// workspace, and 4-bit input that has a byte above 15. Each array ends where its allocation ends,
// so that a sanitizer detects an access past it.
// needs: image/common kernels/entropy

#include <cstdio>
#include <cstring>
#include <random>
#include <vector>

#include "harness/exit_code.h"
#include "image/common/reference.h"
#include "kernels/cuda/resources.cuh"
#include "kernels/entropy/cpu_plan.h"
#include "kernels/entropy/gpu_plan.cuh"
#include "kernels/support/host_memory.h"

using namespace ladder;
using namespace ladder::entropy;

// `input` starts with `offset` bytes of padding.
std::vector<float> run_cpu_plan(const Shape& shape, const std::vector<uint8_t>& input, int offset) {
  const CpuPlan plan(shape);
  const auto workspace = allocate_host(plan.get_workspace_bytes() + 1);
  std::memset(workspace.get(), 0xff, plan.get_workspace_bytes());
  std::vector<float> output(size_t(shape.rows) * shape.cols, -1);
  plan.launch({input.data() + offset, output.data()}, workspace.get());
  return output;
}

std::vector<float> run_gpu_plan(const Shape& shape, const std::vector<uint8_t>& input,
                                int input_offset, int output_offset) {
  const GpuPlan plan(shape);
  const size_t pixel_count = size_t(shape.rows) * shape.cols;
  const auto workspace = allocate_device(plan.get_workspace_bytes() + 1);
  CUDA_CHECK(cudaMemset(workspace.get(), 0xff, plan.get_workspace_bytes()));
  const auto device_input = copy_to_device(input);
  const auto device_output = copy_to_device(std::vector<float>(output_offset + pixel_count, -1));
  const Stream stream;
  prepare_workspace(plan, workspace.get(), stream);
  for (int launch_index = 0; launch_index < 2;
       ++launch_index) {  // the first must preserve the workspace
    plan.launch({device_input.get() + input_offset, device_output.get() + output_offset},
                workspace.get(), stream);
  }
  return copy_to_host(device_output.get() + output_offset, pixel_count);
}

template <class Pixel>
void verify_plans(const Shape& shape, int input_offset, int output_offset) {
  std::minstd_rand generator(shape.rows + input_offset);
  std::vector<Pixel> pixels(size_t(shape.rows) * shape.cols);
  // At most 16 distinct values, so that the windows have repeated values at every bit depth.
  for (Pixel& pixel : pixels) pixel = generator() % 16 * (((1 << shape.bit_depth) - 1) / 15);
  std::vector<uint8_t> input(input_offset + pixels.size() * sizeof(Pixel));
  std::memcpy(input.data() + input_offset, pixels.data(), pixels.size() * sizeof(Pixel));

  const auto verify_output = [&](const char* plan_name, const std::vector<float>& output) {
    const VerificationResult result = image::verify_entropy(
        pixels.data(), output.data(), shape.rows, shape.cols, shape.window_size, 1);
    if (result.error_message.empty()) return;
    throw std::runtime_error(format_text("%s, %dx%dw%db%d, offsets %d and %d: %s", plan_name,
                                         shape.rows, shape.cols, shape.window_size, shape.bit_depth,
                                         input_offset, output_offset,
                                         result.error_message.c_str()));
  };
  verify_output("CpuPlan", run_cpu_plan(shape, input, input_offset));
  verify_output("GpuPlan", run_gpu_plan(shape, input, input_offset, output_offset));
}

// A byte above 15 must not affect the windows that do not contain it.
void verify_out_of_range_bytes(int window_size) {
  constexpr int kCols = 256, kRow = 4;
  const Shape shape{2 * kRow + 3, kCols, window_size, 4};
  std::vector<uint8_t> input(shape.rows * kCols, 7);
  for (int col = 0; col < kCols; ++col) input[kRow * kCols + col] = col;
  for (const auto& output : {run_cpu_plan(shape, input, 0), run_gpu_plan(shape, input, 0, 0)}) {
    for (int index = 0; index < int(output.size()); ++index) {
      if (std::abs(index / kCols - kRow) <= window_size / 2 || output[index] == 0) continue;
      throw std::runtime_error(format_text("window_size %d: output %d is %g, expected 0",
                                           window_size, index, output[index]));
    }
  }
}

int main() {
  return run_guarded("entropy_plans", [] {
    get_gpu_count();
    require_compatible_gpu();
    for (const auto& [rows, cols] : {std::pair{1, 1}, {2, 3}, {23, 2}, {19, 132}, {21, 135}}) {
      for (int offset = 0; offset < 16; ++offset)
        verify_plans<uint8_t>({rows, cols, 5, 4}, offset % 4, offset / 4);
      verify_plans<uint8_t>({rows, cols, 4, 4}, 1, 1);
      verify_plans<uint8_t>({rows, cols, 5, 8}, 3, 2);
    }
    verify_plans<uint16_t>({7, 11, 6, 16}, 2, 3);
    verify_plans<uint8_t>({3, 5, kMaxWindowSize, 8}, 0, 0);
    for (const int window_size : {3, 5}) verify_out_of_range_bytes(window_size);
    std::puts("entropy_plans: ok");
    return kExitCorrect;
  });
}
