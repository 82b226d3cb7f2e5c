#include "harness/gpu.cuh"

#include <algorithm>

#include "harness/cpu.h"
#include "kernels/cuda/resources.cuh"

namespace ladder {
namespace {

// Evicts all other data from the L2 cache. It only reads, so it leaves no dirty lines for the timed
// kernel to write back. The buffer holds zeros: the store never executes, but keeps the loads live.
__global__ void flush_l2_cache(uint4* buffer, size_t count) {
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i >= count) return;
  const uint4 value = buffer[i];
  if (value.x | value.y | value.z | value.w) buffer[0].x = 0;
}

__global__ void spin_wait_kernel(long long cycle_count) {
  for (const long long start = clock64(); clock64() - start < cycle_count;) {
  }
}

class Gpu : public Device {
 public:
  Gpu() { CUDA_CHECK(cudaMemset(flush_buffer_.get(), 0, flush_count_ * sizeof(uint4))); }

  // The GPU that cannot measure time is the emulator.
  bool detects_invalid_accesses() const override { return !kGpu.can_measure_time; }

  void require_memory(double bytes) override {
    require_bytes(bytes, double(get_free_device_bytes()), "GPU");
  }

  Buffer allocate_buffer(size_t bytes) override {
    return {allocate_pinned(bytes), allocate_device(bytes), bytes};
  }

  void poison_buffer(const Buffer& buffer) override {
    CUDA_CHECK(cudaMemsetAsync(buffer.device.get(), 0xff, buffer.bytes));
  }

  void upload_buffer(const Buffer& buffer) override {
    CUDA_CHECK(cudaMemcpyAsync(buffer.device.get(), buffer.host.get(), buffer.bytes,
                               cudaMemcpyHostToDevice));
  }

  void download_buffer(const Buffer& buffer) override {
    CUDA_CHECK(cudaMemcpyAsync(buffer.host.get(), buffer.device.get(), buffer.bytes,
                               cudaMemcpyDeviceToHost));
  }

  void synchronize_device() override {
    check_launch();
    check_cuda(cudaDeviceSynchronize(), "a kernel or a copy failed");
  }

  void delay_queue() override {
    if (kGpu.can_measure_time) spin_wait_kernel<<<1, 1>>>(kMaxSpinMs * kMaxCyclesPerMs);
  }

  // The host's time to queue the launch must not fall between the events. The GPU therefore first
  // spins for at least as long as queueing took in the previous sample, and then flushes L2.
  double measure_ms(const std::function<void()>& launch) override {
    constexpr int kThreads = 256;
    if (kGpu.can_measure_time) {
      spin_wait_kernel<<<1, 1>>>(std::min(queueing_ms_, kMaxSpinMs) * kMaxCyclesPerMs);
      flush_l2_cache<<<blocks_for(flush_count_, kThreads), kThreads>>>(flush_buffer_.get(),
                                                                       flush_count_);
    }
    CUDA_CHECK(cudaEventRecord(start_));
    queueing_ms_ = measure_wall_ms(launch);
    CUDA_CHECK(cudaEventRecord(stop_));
    synchronize_device();
    float elapsed_ms = 0;
    CUDA_CHECK(cudaEventElapsedTime(&elapsed_ms, start_, stop_));
    return elapsed_ms;
  }

 private:
  static constexpr double kMaxSpinMs = 1, kMaxCyclesPerMs = 3e6;

  const size_t flush_count_ =
      kGpu.can_measure_time
          ? size_t{4} * get_device_attribute(cudaDevAttrL2CacheSize) / sizeof(uint4)
          : 1;
  DeviceArray<uint4> flush_buffer_{flush_count_};
  Event start_{cudaEventDefault}, stop_{cudaEventDefault};
  double queueing_ms_ = 0;
};

}  // namespace

std::unique_ptr<Device> open_gpu(int device_index) {
  if (const int gpu_count = get_gpu_count(); device_index >= gpu_count) {
    throw InvalidArgumentError(
        format_text("--device %d: the GPUs here are 0 to %d; device-info lists them", device_index,
                    gpu_count - 1));
  }
  CUDA_CHECK(cudaSetDevice(device_index));
  require_compatible_gpu();
  return open_current_gpu();
}

std::unique_ptr<Device> open_current_gpu() { return std::make_unique<Gpu>(); }

}  // namespace ladder
