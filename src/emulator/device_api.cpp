// The runtime API for errors, device queries and kernel launches.

#include <unwind.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <utility>

#include "access_checks.h"
#include "counters.h"
#include "device_api.h"
#include "diagnostics.h"
#include "fiber.h"
#include "scheduler.h"
#include "streams.h"

namespace emulator {
namespace {

// A kernel that has been called, but whose launch configuration has not been evaluated yet.
struct StoredCall {
  KernelCall call;
  const void* function;
  char closure[kMaxParameterBytes];
};

thread_local cudaError_t last_error = cudaSuccess;
thread_local StoredCall stored_call;
[[gnu::init_priority(101)]] std::map<const void*, int> dynamic_shared_limits;

int get_dynamic_shared_limit(const void* kernel) {
  const auto entry = dynamic_shared_limits.find(kernel);
  return entry == dynamic_shared_limits.end() ? kDefaultSharedLimit : entry->second;
}

void check_launch_limit(const char* name, uint64_t value, uint64_t min_value, uint64_t max_value,
                        const char* advice) {
  if (value >= min_value && value <= max_value) return;
  report_fault(format_text("invalid launch configuration of kernel {}: {} is {}, but must be from "
                           "{} to {}",
                           grid.kernel.name, name, value, min_value, max_value),
               advice);
}

void check_launch_configuration(size_t shared_bytes, size_t max_shared_bytes) {
  const char* block_advice = "The launch syntax is <<<blocks, threads>>>. Use smaller blocks.";
  const char* grid_advice = "Round the block count up, and skip the launch for an empty input.";
  const dim3 size = grid.block_size;
  check_launch_limit("blockDim.x", size.x, 1, kMaxBlockThreads, block_advice);
  check_launch_limit("blockDim.y", size.y, 1, kMaxBlockThreads, block_advice);
  check_launch_limit("blockDim.z", size.z, 1, 64, block_advice);
  check_launch_limit("the number of threads in a block", size.x * size.y * size.z, 1,
                     std::min(grid.kernel.max_block_threads, kMaxBlockThreads), block_advice);
  check_launch_limit("gridDim.x", grid.size.x, 1, INT32_MAX, grid_advice);
  check_launch_limit("gridDim.y", grid.size.y, 1, 65535, grid_advice);
  check_launch_limit("gridDim.z", grid.size.z, 1, 65535, grid_advice);
  check_launch_limit("the size of the dynamic shared memory", shared_bytes, 0, max_shared_bytes,
                     "Use less, or increase the limit with cudaFuncSetAttribute.");
}

[[gnu::destructor]] void check_stored_call_was_launched() {
  if (!stored_call.function) return;
  report_fault(format_text("kernel {} was called without <<<...>>>", stored_call.call.name),
               "Launch it as kernel<<<blocks, threads>>>(arguments).");
}

void initialize_kernel_execution() {
  map_local_memory();
  initialize_access_checks();
  install_signal_handlers();
  if (get_options().counts_requests) enable_counters();
}

}  // namespace

cudaError_t record_error(cudaError_t error) { return last_error = error; }

void store_kernel_call(const KernelCall& call) {
  if (current_thread) exit_unsupported("a launch from a kernel");
  check_stored_call_was_launched();
  stored_call.call = call;
  stored_call.function = _Unwind_FindEnclosingFunction(__builtin_return_address(0));
  std::memcpy(stored_call.closure, call.closure, call.closure_bytes);
}

void launch_kernel(dim3 grid_size, dim3 block_size, size_t shared_bytes, cudaStream_t stream) {
  // Rewriting `c ? a<<<...>>>() : b<<<...>>>()` puts the second launch after the full expression.
  const void* function = std::exchange(stored_call.function, nullptr);
  if (!function) return;
  const std::scoped_lock lock(emulator_mutex);
  if (!local_memory) initialize_kernel_execution();
  grid.kernel = stored_call.call;
  grid.size = grid_size;
  grid.block_size = block_size;
  const int shared_limit = get_dynamic_shared_limit(function);
  check_launch_configuration(shared_bytes, shared_limit);
  reset_shared_memory(shared_bytes, dynamic_shared_limits.contains(function) ? kOptInSharedLimit
                                                                             : kDefaultSharedLimit);
  std::memcpy(local_memory, stored_call.closure, grid.kernel.closure_bytes);
  begin_operation(stream, grid.kernel.name);
  run_grid();
}

}  // namespace emulator

using namespace emulator;

// A counter, not a time, that advances fast enough to end a delay loop soon.
long long clock64() {
  static long long cycle_count = 0;
  return cycle_count += 1000;
}

cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }
cudaError_t cudaPeekAtLastError() { return last_error; }

// Any other error is reported as a fault, and is never returned.
const char* cudaGetErrorName(cudaError_t error) {
  switch (error) {
    case cudaSuccess:
      return "cudaSuccess";
    case cudaErrorInvalidValue:
      return "cudaErrorInvalidValue";
    case cudaErrorMemoryAllocation:
      return "cudaErrorMemoryAllocation";
    case cudaErrorInvalidDevice:
      return "cudaErrorInvalidDevice";
    default:
      return "cudaErrorUnknown";
  }
}

const char* cudaGetErrorString(cudaError_t error) {
  switch (error) {
    case cudaSuccess:
      return "no error";
    case cudaErrorInvalidValue:
      return "invalid argument";
    case cudaErrorMemoryAllocation:
      return "out of memory";
    case cudaErrorInvalidDevice:
      return "invalid device ordinal";
    default:
      return "unknown error";
  }
}

cudaError_t cudaRuntimeGetVersion(int* version) {
  *version = CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  *count = 1;
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* device) {
  *device = 0;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  return device == 0 ? cudaSuccess : record_error(cudaErrorInvalidDevice);
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  *properties = {};
  std::strcpy(properties->name, "emulated");
  properties->totalGlobalMem = kDeviceBytes;
#define ASSIGN_MEMBER(name, member, value) properties->member = value;
  EMULATOR_DEVICE_ATTRIBUTES(ASSIGN_MEMBER)
  return cudaSetDevice(device);
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
#define LIST_VALUE(name, member, value) value,
  *value = std::array{EMULATOR_DEVICE_ATTRIBUTES(LIST_VALUE)}.at(attribute);
  return cudaSetDevice(device);
}

// The size of the static shared memory is not known until the kernel runs.
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
  const std::scoped_lock lock(emulator_mutex);
  *attributes = {};
  attributes->maxThreadsPerBlock = kMaxBlockThreads;
  attributes->ptxVersion = attributes->binaryVersion = LADDER_ARCH;
  attributes->maxDynamicSharedSizeBytes = get_dynamic_shared_limit(kernel);
  return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int value) {
  const std::scoped_lock lock(emulator_mutex);
  if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize) return cudaSuccess;
  if (value < 0 || value > kOptInSharedLimit) return record_error(cudaErrorInvalidValue);
  dynamic_shared_limits[kernel] = value;
  return cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* block_count, const void*,
                                                          int block_threads, size_t shared_bytes) {
  if (block_threads <= 0) return record_error(cudaErrorInvalidValue);
  *block_count =
      std::min({32, 2048 / block_threads, int(kSmSharedBytes / std::max(shared_bytes, size_t{1}))});
  return cudaSuccess;
}
