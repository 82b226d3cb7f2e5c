#include "memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <utility>
#include <vector>

#include "diagnostics.h"
#include "options.h"
#include "scheduler.h"

namespace emulator {

// As large and as aligned as rewrite.pl makes a variable, so that unused addresses follow it.
alignas(65536) char dynamic_shared_memory[kMaxSharedBytes + (29 << 10)];

namespace {

constexpr size_t kArenaBytes = size_t{64} << 30;
constexpr size_t kAllocationGap = 1 << 20, kVariableGap = 64 << 10;
constexpr int kReserveFlags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

// By first address. A Region is never destroyed, because access sites keep pointers to it.
[[gnu::init_priority(101)]] std::map<uintptr_t, Region*> regions;
size_t arena_cursor = kAllocationGap, allocated_device_bytes = 0;

// The static shared variables that the running kernel has declared, and the bytes that remain.
[[gnu::init_priority(101)]] std::vector<const volatile void*> shared_variables;
size_t shared_bytes = 0, max_shared_bytes = 0;

ShadowCell* allocate_cells(size_t count) {
  void* cells = std::calloc(count + 1, sizeof(ShadowCell));
  if (!cells) report_fault("out of memory for the shadow memory", "Use a smaller input.");
  return static_cast<ShadowCell*>(cells);
}

// Addresses are reused only after the arena wraps around, so that a use after free is detected.
uintptr_t find_unused_addresses(size_t bytes) {
  for (int wrap_count = 0; wrap_count < 2;) {
    if (arena_cursor + bytes > kArenaBytes) {
      arena_cursor = kAllocationGap;
      ++wrap_count;
      std::erase_if(regions, [](const auto& entry) { return entry.second->is_freed; });
    }
    const uintptr_t address = allocation_arena.begin + arena_cursor;
    const auto next = regions.lower_bound(address);
    if (next == regions.end() || next->first >= address + bytes) {
      arena_cursor += bytes;
      return address;
    }
    arena_cursor = next->first - allocation_arena.begin +
                   (next->second->range.bytes / kAllocationGap + 2) * kAllocationGap;
  }
  return 0;
}

bool is_device_allocation(const Region& region) { return region.space != MemorySpace::kPinned; }

}  // namespace

void Region::split_cells() {
  const size_t count = (range.bytes >> cell_shift) + 1;
  ShadowCell* halves = allocate_cells(2 * count);
  for (size_t i = 0; i < count; ++i) {
    if (cells[i].write | cells[i].reads[0]) halves[2 * i] = halves[2 * i + 1] = cells[i];
  }
  std::free(std::exchange(cells, halves));
  --cell_shift;
}

std::string Region::format_name() const {
  constexpr const char* kSpaceNames[] = {"device", "constant", "shared", "managed", "pinned"};
  const char* space_name = kSpaceNames[int(space)];
  if (range.begin == uintptr_t(dynamic_shared_memory))
    return format_text("the {} bytes of dynamic shared memory", kernel_range.bytes);
  if (variable_name)
    return format_text("the {}-byte {} variable '{}'", range.bytes, space_name, variable_name);
  if (is_freed) return format_text("a freed {}-byte {} allocation", range.bytes, space_name);
  return format_text("a {}-byte {} allocation", kernel_range.bytes, space_name);
}

Region* find_region(uintptr_t address) {
  Region* region = find_nearest_region(address);
  return region && region->range.contains(address) ? region : nullptr;
}

Region* find_nearest_region(uintptr_t address) {
  Region* nearest = nullptr;
  size_t min_distance = allocation_arena.contains(address) ? kArenaBytes : kVariableGap;
  const auto next = regions.upper_bound(address);
  if (next != regions.begin()) {
    Region* previous = std::prev(next)->second;
    if (previous->range.contains(address)) return previous;
    const size_t distance = address - previous->range.begin - previous->range.bytes;
    if (distance < min_distance) nearest = previous, min_distance = distance;
  }
  return next != regions.end() && next->first - address < min_distance ? next->second : nearest;
}

Region& add_region(MemorySpace space, const volatile void* address, size_t bytes) {
  const AddressRange range{uintptr_t(address), bytes};
  auto* region = new Region{.range = range, .kernel_range = range, .space = space};
  region->cells = allocate_cells(bytes / 4 + 1);
  return *(regions[range.begin] = region);
}

Region* allocate_region(MemorySpace space, size_t bytes) {
  if (bytes > (space == MemorySpace::kPinned ? 4 * kDeviceBytes : get_free_device_bytes()))
    return nullptr;
  if (allocation_arena.bytes == 0) {
    void* arena = mmap(nullptr, kArenaBytes, PROT_NONE, kReserveFlags, -1, 0);
    if (arena == MAP_FAILED)
      report_fault("cannot reserve 64 GiB of addresses for device memory", "Check ulimit -v.");
    allocation_arena = {uintptr_t(arena), kArenaBytes};
  }
  void* address = to_pointer(find_unused_addresses((bytes / kAllocationGap + 2) * kAllocationGap));
  if (!address || mprotect(address, bytes, PROT_READ | PROT_WRITE) != 0) return nullptr;
  if (space == MemorySpace::kDevice) std::memset(address, 0xff, bytes);
  Region& region = add_region(space, address, bytes);
  if (is_device_allocation(region)) allocated_device_bytes += bytes;
  return &region;
}

void free_region(Region& region) {
  if (allocation_arena.contains(region.range.begin)) {
    if (is_device_allocation(region)) allocated_device_bytes -= region.range.bytes;
    madvise(to_pointer(region.range.begin), region.range.bytes, MADV_DONTNEED);
    mprotect(to_pointer(region.range.begin), region.range.bytes, PROT_NONE);
  } else {
    regions.erase(region.range.begin);
  }
  region.is_freed = true;
  region.kernel_range.bytes = 0;
  std::free(std::exchange(region.cells, nullptr));
}

size_t get_free_device_bytes() { return kDeviceBytes - allocated_device_bytes; }

void reset_shared_memory(size_t dynamic_bytes, size_t max_total_bytes) {
  static Region& region = add_region(MemorySpace::kShared, dynamic_shared_memory, kMaxSharedBytes);
  region.kernel_range.bytes = shared_bytes = dynamic_bytes;
  max_shared_bytes = max_total_bytes;
  shared_variables.clear();
}

bool register_variable(MemorySpace space, const volatile void* address, size_t bytes,
                       const char* name) {
  if (current_thread && space == MemorySpace::kShared) {
    if (std::ranges::find(shared_variables, address) != shared_variables.end()) return true;
    shared_variables.push_back(address);
    shared_bytes += bytes;
    if (shared_bytes > max_shared_bytes) {
      report_fault(format_text("invalid launch configuration: with '{}', a block needs {} bytes of "
                               "shared memory, but the limit is {}",
                               name, shared_bytes, max_shared_bytes),
                   "Use smaller arrays, or dynamic shared memory with cudaFuncSetAttribute.");
    }
  }
  if (regions.contains(uintptr_t(address))) return true;
  Region& region = add_region(space, address, bytes);
  region.variable_name = name;
  if (space == MemorySpace::kShared) return true;
  const uintptr_t old_begin = variable_range.bytes ? variable_range.begin : region.range.begin;
  const uintptr_t begin = std::min(old_begin, region.range.begin);
  const uintptr_t end = std::max(old_begin + variable_range.bytes, region.range.begin + bytes);
  variable_range = {begin, end - begin};
  return true;
}

}  // namespace emulator
