// Lists the GPUs, their hardware limits and their measured peak throughput.

#include <algorithm>
#include <cstdio>
#include <string>
#include <vector>

#include "harness/exit_code.h"
#include "harness/flags.h"
#include "harness/gpu.cuh"
#include "harness/sampling.h"
#include "harness/text.h"
#include "kernels/cuda/resources.cuh"

using ladder::format_text;

struct DeviceProperty {
  std::string key, label, value;
  bool is_string = false;
};

// ---- Peak throughput ----------------------------------------------------------------------------

constexpr double kSamplingSeconds = 0.1;
constexpr int kFmaChainCount = 16, kFmaChainLength = 4096, kFmaBlockSize = 256;

// Independent dependency chains of fused multiply-adds, which hide the latency of the FMA units.
__global__ void fma_throughput_kernel(float* output, float factor) {
  float chains[kFmaChainCount];
  for (int i = 0; i < kFmaChainCount; ++i) chains[i] = float(threadIdx.x + i);
#pragma unroll 16
  for (int step = 0; step < kFmaChainLength; ++step) {
    for (float& chain : chains) chain = fmaf(chain, factor, 1.0f);
  }
  float sum = 0;
  for (const float chain : chains) sum += chain;
  if (sum < 0) *output = sum;  // never true, but it prevents dead-code elimination
}

std::vector<DeviceProperty> measure_peak_throughput(int device_index, int sm_count) {
  const std::unique_ptr<ladder::Device> gpu = ladder::open_gpu(device_index);
  // Returns billions of `amount`'s unit per second. It uses the lower quartile of the times,
  // because contention for the bus can only increase a time.
  const auto measure_giga_rate = [&](double amount, const std::function<void()>& launch) {
    return amount / 1e6 /
           ladder::sample_timing([&] { return gpu->measure_ms(launch); }, kSamplingSeconds).p25;
  };
  const size_t bytes = std::min(size_t{1} << 30, ladder::get_free_device_bytes() / 4);
  const ladder::DeviceArray<char> source(bytes), destination(bytes);
  const ladder::Buffer pinned = gpu->allocate_buffer(size_t{64} << 20);
  const int block_count = 64 * sm_count;

  const double copy_gb_s = measure_giga_rate(2.0 * bytes, [&] {
    CUDA_CHECK(cudaMemcpyAsync(destination.get(), source.get(), bytes, cudaMemcpyDeviceToDevice));
  });
  const double upload_gb_s = measure_giga_rate(pinned.bytes, [&] { gpu->upload_buffer(pinned); });
  const double download_gb_s =
      measure_giga_rate(pinned.bytes, [&] { gpu->download_buffer(pinned); });
  const double gflop_s =
      measure_giga_rate(2.0 * kFmaChainCount * kFmaChainLength * kFmaBlockSize * block_count, [&] {
        fma_throughput_kernel<<<block_count, kFmaBlockSize>>>(pinned.on_device<float>(), 0.5f);
      });
  return {{"copy_gb_s", "measured copy, GB/s read + written", format_text("%.0f", copy_gb_s)},
          {"upload_gb_s", "measured upload, pinned, GB/s", format_text("%.1f", upload_gb_s)},
          {"download_gb_s", "measured download, pinned, GB/s", format_text("%.1f", download_gb_s)},
          {"fp32_tflop_s", "measured float32 FMA, TFLOP/s", format_text("%.2f", gflop_s / 1000)}};
}

// ---- Properties ---------------------------------------------------------------------------------

std::vector<DeviceProperty> query_device_properties(int device_index) {
  CUDA_CHECK(cudaSetDevice(device_index));
  cudaDeviceProp device;
  CUDA_CHECK(cudaGetDeviceProperties(&device, device_index));
  using std::to_string;
  std::vector<DeviceProperty> properties = {
      {"index", "device index, for --device", to_string(device_index)},
      {"name", "name", device.name, true},
      {"compute_capability", "compute capability", format_text("%d.%d", device.major, device.minor),
       true},
      {"multiprocessors", "multiprocessors (SMs)", to_string(device.multiProcessorCount)},
      {"memory_mib", "global memory, MiB", to_string(device.totalGlobalMem >> 20)},
      {"l2_kib", "L2 cache, KiB", to_string(device.l2CacheSize >> 10)},
      {"constant_kib", "constant memory, KiB", to_string(device.totalConstMem >> 10)},
      {"shared_per_block_kib", "max shared memory per block, KiB",
       to_string(device.sharedMemPerBlockOptin >> 10)},
      {"registers_per_sm", "registers per SM", to_string(device.regsPerMultiprocessor)},
      {"threads_per_sm", "max threads per SM", to_string(device.maxThreadsPerMultiProcessor)},
      {"threads_per_block", "max threads per block", to_string(device.maxThreadsPerBlock)},
      {"grid", "max grid dimensions",
       format_text("%dx%dx%d", device.maxGridSize[0], device.maxGridSize[1], device.maxGridSize[2]),
       true},
      {"copy_engines", "copy engines", to_string(device.asyncEngineCount)}};
  try {
    for (const DeviceProperty& property :
         measure_peak_throughput(device_index, device.multiProcessorCount))
      properties.push_back(property);
  } catch (const std::runtime_error& error) {
    properties.push_back({"not_measured", "not measured", error.what(), true});
  }
  return properties;
}

std::string format_as_json(const std::vector<DeviceProperty>& properties) {
  std::vector<std::string> members;
  members.reserve(properties.size());
  for (const DeviceProperty& property : properties) {
    members.push_back(format_text(property.is_string ? R"("%s": "%s")" : R"("%s": %s)",
                                  property.key.c_str(), property.value.c_str()));
  }
  return format_text("{%s}", ladder::join_text(members, ", ").c_str());
}

std::string format_as_text(const std::vector<DeviceProperty>& properties) {
  std::string text;
  for (const DeviceProperty& property : properties)
    text += format_text("%-38s%s\n", property.label.c_str(), property.value.c_str());
  return text;
}

int run_program(int argc, char** argv) {
  using Text = const std::string&;
  bool is_json = false, help = false;
  const std::vector<ladder::Flag> flags = {
      {"json", "", "print a JSON list, as results/*/machine.json holds it",
       [&](Text) { is_json = true; }},
      {"help", "", "this text", [&](Text) { help = true; }}};
  if (!ladder::parse_flags(argc, argv, flags).empty()) {
    throw ladder::InvalidArgumentError("the only options are --json and --help");
  }
  if (help) {
    std::puts("Lists the GPUs, their hardware limits and their measured peak throughput.\n");
    std::puts("Usage: device-info [--json]\n");
    ladder::print_flags(flags);
    std::puts("\nExit codes: 0 done, 1 failed, 2 bad arguments, 77 no GPU");
    return ladder::kExitCorrect;
  }
  std::vector<std::string> descriptions;
  for (int device_index = 0, gpu_count = ladder::get_gpu_count(); device_index < gpu_count;
       ++device_index) {
    descriptions.push_back(
        (is_json ? format_as_json : format_as_text)(query_device_properties(device_index)));
  }
  std::printf(is_json ? "[%s]\n" : "%s",
              ladder::join_text(descriptions, is_json ? ", " : "\n").c_str());
  return ladder::kExitCorrect;
}

int main(int argc, char** argv) {
  return ladder::run_guarded("device-info", [&] { return run_program(argc, argv); });
}
