// Checks each memory access: bounds, alignment, initialization and data races.
#pragma once

#include <cstddef>
#include <cstdint>

#include "memory.h"

namespace emulator {

// Volatile and atomic accesses are "strong": two strong accesses do not race with each other.
enum class AccessKind : uint8_t {
  kRead,
  kWrite,
  kVolatileRead,
  kVolatileWrite,
  kAtomic,
  kExchange
};

// An instruction that accesses memory.
struct Site {
  void* return_address;
  Region* region;  // of its last access
  uint16_t index;
  AccessKind kind;
};

Site& get_site(void* return_address, AccessKind kind);
Site& get_site(unsigned index);

// Before the first kernel; requires the local memory to be mapped.
void initialize_access_checks();

// For an access by the current CUDA thread, before it happens.
void check_access(Site& site, const void* pointer, size_t bytes, size_t alignment);
void check_uncounted_access(Site& site, const void* pointer, size_t bytes);

// Unordered writes are a race only if their values differ, which is known only afterwards. Called
// before the current thread gives way to another.
void verify_concurrent_writes();

// For a range that the current copy or fill operation reads or writes.
void check_operation_access(Region& region, Site& site, uintptr_t address, size_t bytes);
bool is_any_byte_initialized(Region& region, uintptr_t address, size_t bytes);

void check_host_access(const void* pointer, size_t bytes, bool is_write);

}  // namespace emulator
