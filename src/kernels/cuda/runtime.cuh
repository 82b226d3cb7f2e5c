// Error checks, device queries and launch configuration.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>

#include "kernels/support/errors.h"
#include "kernels/support/rounding.h"

#define CUDA_CHECK(call) ::ladder::check_cuda(call, #call)

namespace ladder {

constexpr int kWarpSize = 32;
constexpr unsigned kAllLanes = 0xffffffff;
constexpr size_t kDefaultSharedBytes = 48 << 10;

// Throws OutOfMemoryError or std::runtime_error, with a message that starts with `operation`.
void check_cuda(cudaError_t status, const char* operation);

// Throws if a preceding <<<...>>> launch of this thread has failed.
inline void check_launch() { check_cuda(cudaGetLastError(), "a kernel did not start"); }

// Throws UnsupportedCaseError, with the reason, if there is no GPU.
int get_gpu_count();

// Throws UnsupportedCaseError if this build has no code for the current GPU.
void require_compatible_gpu();

// These three query the current GPU.
int get_device_attribute(cudaDeviceAttr attribute);
inline int get_sm_count() { return get_device_attribute(cudaDevAttrMultiProcessorCount); }
size_t get_free_device_bytes();

// The number of blocks that cover `item_count` items. It is rounded up, so the kernel must ignore
// the threads past the last item.
unsigned blocks_for(int64_t item_count, int64_t items_per_block);

// The grid that covers width x height items with tiles. CUDA allows only 65,535 blocks along y, so
// further rows of blocks extend along z: a kernel's row of blocks is block_row(), not blockIdx.y.
dim3 grid_for(int64_t width, int64_t height, dim3 tile);
__device__ inline unsigned block_row() { return blockIdx.z * gridDim.y + blockIdx.y; }

// Raises the limit on `kernel`'s dynamic shared memory above kDefaultSharedBytes. Throws
// UnsupportedCaseError if the GPU has less than `bytes`.
void allow_shared_memory(const void* kernel, size_t bytes);
template <class... Parameters>
void allow_shared_memory(void (*kernel)(Parameters...), size_t bytes) {
  allow_shared_memory(reinterpret_cast<const void*>(kernel), bytes);
}

}  // namespace ladder
