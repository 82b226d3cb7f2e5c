#include "kernels/cuda/runtime.cuh"

#include <climits>
#include <mutex>

namespace ladder {
namespace {

__global__ void compatibility_probe_kernel() {}

}  // namespace

void check_cuda(cudaError_t status, const char* operation) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // resets a recoverable error, which the next check would report again
  const std::string message = format_text("%s: %s", operation, cudaGetErrorString(status));
  if (status == cudaErrorMemoryAllocation) throw OutOfMemoryError(message);
  throw std::runtime_error(message);
}

int get_gpu_count() {
  int gpu_count = 0;
  const cudaError_t status = cudaGetDeviceCount(&gpu_count);
  if (status == cudaSuccess) return gpu_count;
  throw UnsupportedCaseError(
      status == cudaErrorInsufficientDriver
          ? format_text("no GPU: found no NVIDIA driver for CUDA %d", CUDART_VERSION / 1000)
          : format_text("no GPU: %s", cudaGetErrorString(status)));
}

void require_compatible_gpu() {
  cudaFuncAttributes attributes;
  const cudaError_t status = cudaFuncGetAttributes(&attributes, compatibility_probe_kernel);
  if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction ||
      status == cudaErrorUnsupportedPtxVersion) {
    cudaGetLastError();
    const int arch = 10 * get_device_attribute(cudaDevAttrComputeCapabilityMajor) +
                     get_device_attribute(cudaDevAttrComputeCapabilityMinor);
    throw UnsupportedCaseError(
        format_text("this build has no code for the GPU; run make ARCH=%d%s", arch,
                    arch < 75 ? " with CUDA 12, the last release to support it" : ""));
  }
  check_cuda(status, "cannot initialize the GPU");
}

int get_device_attribute(cudaDeviceAttr attribute) {
  int device_index = 0, value = 0;
  CUDA_CHECK(cudaGetDevice(&device_index));
  CUDA_CHECK(cudaDeviceGetAttribute(&value, attribute, device_index));
  return value;
}

size_t get_free_device_bytes() {
  size_t free_bytes = 0, total_bytes = 0;
  CUDA_CHECK(cudaMemGetInfo(&free_bytes, &total_bytes));
  return free_bytes;
}

unsigned blocks_for(int64_t item_count, int64_t items_per_block) {
  const int64_t block_count = ceil_div(item_count, items_per_block);
  if (block_count <= INT_MAX) return static_cast<unsigned>(block_count);
  throw UnsupportedCaseError(format_text("%lld blocks exceed a grid's limit; use larger blocks",
                                         static_cast<long long>(block_count)));
}

dim3 grid_for(int64_t width, int64_t height, dim3 tile) {
  constexpr int kMaxGridY = 65535;
  const unsigned block_row_count = blocks_for(height, tile.y);
  const unsigned grid_z = blocks_for(block_row_count, kMaxGridY);
  return dim3(blocks_for(width, tile.x), blocks_for(block_row_count, grid_z), grid_z);
}

void allow_shared_memory(const void* kernel, size_t bytes) {
  static std::mutex mutex;  // another thread must not lower the limit that this one has raised
  const std::scoped_lock lock(mutex);
  cudaFuncAttributes attributes;
  CUDA_CHECK(cudaFuncGetAttributes(&attributes, kernel));
  if (bytes <= size_t(attributes.maxDynamicSharedSizeBytes)) return;
  const size_t required_bytes = bytes + attributes.sharedSizeBytes;
  const size_t max_bytes = get_device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  if (required_bytes > max_bytes) {
    throw UnsupportedCaseError(
        format_text("a block needs %zu bytes of shared memory, and this GPU allows %zu",
                    required_bytes, max_bytes));
  }
  CUDA_CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, int(bytes)));
}

}  // namespace ladder
