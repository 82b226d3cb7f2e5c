// The runtime API for allocations, copies and fills.

#include <cstring>

#include "access_checks.h"
#include "device_api.h"
#include "diagnostics.h"
#include "memory.h"
#include "options.h"
#include "streams.h"

namespace emulator {
namespace {

// The rows that a copy or a fill reads or writes.
struct Operand {
  const char* name;
  const void* pointer;
  size_t pitch, row_bytes, row_count;
  Region* region = find_region(uintptr_t(pointer));  // null for pageable host memory

  uintptr_t get_row(size_t row) const { return uintptr_t(pointer) + row * pitch; }
  bool is_in_device_memory() const { return region && !region->is_host_accessible(); }
};

void check_operand(const char* function, Operand& operand, bool must_be_device, bool must_be_host) {
  const uintptr_t address = operand.get_row(0);
  if (allocation_arena.contains(address)) operand.region = find_nearest_region(address);
  const Region* region = operand.region;
  const std::string subject = format_text("the {} of {}", operand.name, function);
  const char* direction_advice =
      "The destination is the first argument. Check the order of the pointers and the direction.";
  if (!operand.pointer) report_fault(subject + " is a null pointer", "Allocate the memory first.");
  if (must_be_device && !region)
    report_fault(subject + " is a host pointer, but must be a device pointer", direction_advice);
  if (must_be_host && operand.is_in_device_memory())
    report_fault(subject + " is a device pointer, but must be a host pointer", direction_advice);
  if (operand.row_bytes > operand.pitch) {
    report_fault(format_text("the pitch of {} is {} bytes, but a row has {}", subject,
                             operand.pitch, operand.row_bytes),
                 "Both the pitch and the width are in bytes.");
  }
  const size_t bytes = (operand.row_count - 1) * operand.pitch + operand.row_bytes;
  if (region && (region->is_freed || !region->range.contains(address, bytes))) {
    report_fault(format_text("{}: {} is {} bytes at byte offset {} of {}",
                             region->is_freed ? "use after free" : "out-of-bounds access", subject,
                             bytes, intptr_t(address - region->range.begin), region->format_name()),
                 "Compare the size and the offset with those of the allocation.");
  }
}

void record_operand_access(const Operand& operand, void* return_address, AccessKind kind) {
  if (!operand.region) return;
  // A call instruction has several bytes, so the preceding address identifies a second site.
  Site& site =
      get_site(static_cast<char*>(return_address) - (kind == AccessKind::kRead ? 0 : 2), kind);
  for (size_t row = 0; row < operand.row_count; ++row)
    check_operation_access(*operand.region, site, operand.get_row(row), operand.row_bytes);
}

// A program may copy a partly written array, so only a source that was never written is a fault.
void check_source_initialized(const char* function, const Operand& source) {
  if (!source.region) return;
  for (size_t row = 0; row < source.row_count; ++row) {
    if (is_any_byte_initialized(*source.region, source.get_row(row), source.row_bytes)) return;
  }
  report_fault(format_text("read of uninitialized memory: the source of {} is in {}, and nothing "
                           "has written it",
                           function, source.region->format_name()),
               "Check that the kernel writes its output, and that this is the right pointer.");
}

cudaError_t copy_rows(const char* function, void* return_address, Operand destination,
                      Operand source, cudaMemcpyKind kind, cudaStream_t stream, bool is_async) {
  if (source.row_bytes == 0 || source.row_count == 0) return cudaSuccess;
  const bool is_from_device = kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice;
  const bool is_to_device = kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice;
  check_operand(function, destination, is_to_device, !is_to_device && kind != cudaMemcpyDefault);
  check_operand(function, source, is_from_device, !is_from_device && kind != cudaMemcpyDefault);
  check_source_initialized(function, source);
  begin_operation(stream, function);
  record_operand_access(source, return_address, AccessKind::kRead);
  record_operand_access(destination, return_address, AccessKind::kWrite);
  for (size_t row = 0; row < source.row_count; ++row) {
    std::memmove(to_pointer(destination.get_row(row)), to_pointer(source.get_row(row)),
                 source.row_bytes);
  }
  // A copy to pageable memory always blocks the host, and one within device memory never does.
  const bool is_within_device = source.is_in_device_memory() && destination.is_in_device_memory();
  const bool blocks_host = is_async ? !destination.region : !is_within_device;
  return blocks_host ? cudaStreamSynchronize(stream) : cudaSuccess;
}

cudaError_t fill_rows(const char* function, void* return_address, Operand destination, int value,
                      cudaStream_t stream) {
  if (destination.row_bytes == 0 || destination.row_count == 0) return cudaSuccess;
  check_operand(function, destination, true, false);
  begin_operation(stream, function);
  record_operand_access(destination, return_address, AccessKind::kWrite);
  for (size_t row = 0; row < destination.row_count; ++row)
    std::memset(to_pointer(destination.get_row(row)), value, destination.row_bytes);
  return cudaSuccess;
}

cudaError_t free_memory(void* pointer, bool is_pinned, const char* function,
                        const char* allocator) {
  if (!pointer) return cudaSuccess;
  const std::scoped_lock lock(emulator_mutex);
  Region* region = find_region(uintptr_t(pointer));
  if (!region || region->range.begin != uintptr_t(pointer) || region->is_freed ||
      region->variable_name || (region->space == MemorySpace::kPinned) != is_pinned) {
    report_fault(format_text("invalid pointer in {}: it points into {}", function,
                             region ? region->format_name() : "host memory"),
                 format_text("Pass a pointer that {} returned, and only once.", allocator));
  }
  free_region(*region);
  return cudaSuccess;
}

}  // namespace

cudaError_t allocate_memory(MemorySpace space, void** pointer, size_t bytes) {
  const std::scoped_lock lock(emulator_mutex);
  const Region* region = bytes > 0 ? allocate_region(space, bytes) : nullptr;
  *pointer = region ? to_pointer(region->range.begin) : nullptr;
  return region || bytes == 0 ? cudaSuccess : record_error(cudaErrorMemoryAllocation);
}

void* get_symbol_address(const volatile void* symbol, size_t offset) {
  const std::scoped_lock lock(emulator_mutex);
  const Region* region = find_region(uintptr_t(symbol));
  if (!region || !region->variable_name) {
    report_fault("the symbol is not a __device__ or __constant__ variable",
                 "Pass the variable itself, without & and without quotes.");
  }
  return to_pointer(uintptr_t(symbol) + offset);
}

}  // namespace emulator

using namespace emulator;

cudaError_t cudaFree(void* pointer) {
  if (pointer) cudaDeviceSynchronize();
  return free_memory(pointer, false, "cudaFree", "cudaMalloc");
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t) {
  return free_memory(pointer, false, "cudaFreeAsync", "cudaMallocAsync");
}

cudaError_t cudaFreeHost(void* pointer) {
  if (pointer) cudaDeviceSynchronize();
  return free_memory(pointer, true, "cudaFreeHost", "cudaMallocHost");
}

cudaError_t cudaHostRegister(void* pointer, size_t bytes, unsigned) {
  const std::scoped_lock lock(emulator_mutex);
  if (!pointer || find_region(uintptr_t(pointer))) return record_error(cudaErrorInvalidValue);
  add_region(MemorySpace::kPinned, pointer, bytes);
  return cudaSuccess;
}

cudaError_t cudaHostUnregister(void* pointer) {
  return free_memory(pointer, true, "cudaHostUnregister", "cudaHostRegister");
}

cudaError_t cudaHostGetDevicePointer(void** device_pointer, void* host_pointer, unsigned) {
  const std::scoped_lock lock(emulator_mutex);
  const Region* region = find_region(uintptr_t(host_pointer));
  if (!region || region->space != MemorySpace::kPinned) {
    report_fault("cudaHostGetDevicePointer got memory that is not pinned",
                 "Allocate it with cudaHostAlloc and cudaHostAllocMapped.");
  }
  *device_pointer = host_pointer;
  return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  const std::scoped_lock lock(emulator_mutex);
  const Region* region = find_region(uintptr_t(pointer));
  void* address = const_cast<void*>(pointer);
  if (!region || region->is_freed) {
    *attributes = {cudaMemoryTypeUnregistered, -2, nullptr, address};
  } else if (!region->is_host_accessible()) {
    *attributes = {cudaMemoryTypeDevice, 0, address, nullptr};
  } else {
    const bool is_pinned = region->space == MemorySpace::kPinned;
    *attributes = {is_pinned ? cudaMemoryTypeHost : cudaMemoryTypeManaged, 0, address, address};
  }
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t* free_bytes, size_t* total_bytes) {
  const std::scoped_lock lock(emulator_mutex);
  *free_bytes = get_free_device_bytes();
  *total_bytes = kDeviceBytes;
  return cudaSuccess;
}

cudaError_t cudaMemcpy2D(void* destination, size_t destination_pitch, const void* source,
                         size_t source_pitch, size_t row_bytes, size_t row_count,
                         cudaMemcpyKind kind) {
  const std::scoped_lock lock(emulator_mutex);
  return copy_rows("cudaMemcpy", __builtin_return_address(0),
                   {"destination", destination, destination_pitch, row_bytes, row_count},
                   {"source", source, source_pitch, row_bytes, row_count}, kind, nullptr, false);
}

cudaError_t cudaMemcpy2DAsync(void* destination, size_t destination_pitch, const void* source,
                              size_t source_pitch, size_t row_bytes, size_t row_count,
                              cudaMemcpyKind kind, cudaStream_t stream) {
  const std::scoped_lock lock(emulator_mutex);
  return copy_rows("cudaMemcpyAsync", __builtin_return_address(0),
                   {"destination", destination, destination_pitch, row_bytes, row_count},
                   {"source", source, source_pitch, row_bytes, row_count}, kind, stream, true);
}

cudaError_t cudaMemset2D(void* destination, size_t pitch, int value, size_t row_bytes,
                         size_t row_count) {
  const std::scoped_lock lock(emulator_mutex);
  const Operand operand{"destination", destination, pitch, row_bytes, row_count};
  fill_rows("cudaMemset", __builtin_return_address(0), operand, value, nullptr);
  return operand.is_in_device_memory() ? cudaSuccess : cudaStreamSynchronize(nullptr);
}

cudaError_t cudaMemset2DAsync(void* destination, size_t pitch, int value, size_t row_bytes,
                              size_t row_count, cudaStream_t stream) {
  const std::scoped_lock lock(emulator_mutex);
  return fill_rows("cudaMemsetAsync", __builtin_return_address(0),
                   {"destination", destination, pitch, row_bytes, row_count}, value, stream);
}
