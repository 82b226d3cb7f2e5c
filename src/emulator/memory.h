// The memory that kernels may access: allocations and variables, each with its shadow memory.
#pragma once

#include <cstdint>
#include <mutex>
#include <span>
#include <string>

#include "epoch.h"
#include "include/emulator/entry_points.h"

namespace emulator {

// Held by every host thread that is inside the emulator, and so for the duration of a kernel.
inline std::recursive_mutex emulator_mutex;

// NOLINTNEXTLINE(performance-no-int-to-ptr)
inline void* to_pointer(uintptr_t address) { return reinterpret_cast<void*>(address); }

struct AddressRange {
  uintptr_t begin = 0;
  size_t bytes = 0;

  bool contains(uintptr_t address) const { return address - begin < bytes; }
  bool contains(uintptr_t address, size_t count) const {
    return contains(address) && count <= bytes - (address - begin);
  }
};

// The last write of some bytes, and two of the reads since.
struct ShadowCell {
  Stamp write, reads[2];
};

struct Region {
  AddressRange range;
  AddressRange kernel_range;  // the part that kernels may access; empty once freed
  MemorySpace space;
  const char* variable_name = nullptr;  // null for an allocation
  bool is_freed = false;
  // A cell covers 1 << cell_shift bytes: four, until an access needs a finer granularity.
  int cell_shift = 2;
  ShadowCell* cells = nullptr;

  bool is_host_accessible() const {
    return space == MemorySpace::kManaged || space == MemorySpace::kPinned;
  }

  std::span<ShadowCell> get_cells(uintptr_t address, size_t bytes) {
    const size_t offset = address - range.begin;
    while ((offset | bytes) & ((1 << cell_shift) - 1)) [[unlikely]] {
      split_cells();
    }
    return {cells + (offset >> cell_shift), bytes >> cell_shift};
  }

  void split_cells();
  std::string format_name() const;
};

// Host code needs checking only within these: all allocations, and all __device__ variables.
inline AddressRange allocation_arena, variable_range;

// Returns the region that contains the address, or null.
Region* find_region(uintptr_t address);
// The same, but also for an address in the unused space around a region.
Region* find_nearest_region(uintptr_t address);

// Returns null if the memory is exhausted.
Region* allocate_region(MemorySpace space, size_t bytes);
Region& add_region(MemorySpace space, const volatile void* address, size_t bytes);
void free_region(Region& region);
size_t get_free_device_bytes();

void reset_shared_memory(size_t dynamic_bytes, size_t max_total_bytes);

}  // namespace emulator
