#include "access_checks.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "counters.h"
#include "diagnostics.h"
#include "fiber.h"
#include "scheduler.h"
#include "streams.h"

// The linker's bounds of the executable's code, and the start of its writable data.
extern char executable_begin[] __asm__("__executable_start"), code_end[] __asm__("__etext"),
    data_begin[] __asm__("__data_start");

namespace emulator {
namespace {

// A thread that polls a flag lets the others run after this many strong accesses.
constexpr unsigned kPollsBeforeYield = 256;

struct ConcurrentWrite {
  uintptr_t address;
  size_t bytes;
  uint32_t previous_value;
  Stamp stamp, other_stamp;
};

Region empty_region{};
Site sites[1 << kSiteBits];
unsigned site_count = 0;
AddressRange unchecked_range;
[[gnu::init_priority(101)]] std::vector<ConcurrentWrite> concurrent_writes;

constexpr bool is_write(AccessKind kind) {
  return kind != AccessKind::kRead && kind != AccessKind::kVolatileRead;
}
constexpr bool reads_value(AccessKind kind) {
  return !is_write(kind) || kind == AccessKind::kAtomic;
}
constexpr bool is_strong(AccessKind kind) { return kind >= AccessKind::kVolatileRead; }
constexpr bool is_atomic(AccessKind kind) { return kind >= AccessKind::kAtomic; }

const char* get_kind_name(AccessKind kind) {
  return is_atomic(kind) ? "atomic operation" : is_write(kind) ? "write" : "read";
}
AccessKind get_kind(Stamp stamp) { return sites[get_site_index(stamp)].kind; }

std::string describe_location(const Region& region, uintptr_t address) {
  return format_text("byte offset {} of {}", intptr_t(address - region.kernel_range.begin),
                     region.format_name());
}

// ---- Bounds -------------------------------------------------------------------------------------

// Returns the region that contains the access, or null for a constant in the executable.
[[gnu::noinline]] Region* resolve_region(AccessKind kind, uintptr_t address, size_t bytes) {
  const uintptr_t image_begin = uintptr_t(executable_begin);
  Region* region = find_region(address);
  if (region && region->kernel_range.contains(address, bytes)) return region;
  if (!region && !is_write(kind) && address - image_begin < uintptr_t(data_begin) - image_begin)
    return nullptr;
  const std::string access = format_text("{}-byte {}", bytes, get_kind_name(kind));
  region = find_nearest_region(address);
  if (region && region->is_freed) {
    report_fault(
        format_text("use after free: {} at {}", access, describe_location(*region, address)),
        "Free the memory only after the last kernel that uses it.");
  }
  if (region) {
    report_fault(format_text("out-of-bounds {} at {}", access, describe_location(*region, address)),
                 "Compare the index with the array's length, also in the last block of the grid, "
                 "and check that the size was specified in bytes.");
  }
  if (address < 65536) {
    report_fault(format_text("null pointer in a kernel: {} at address {}", access,
                             format_hexadecimal(address)),
                 "Check that the pointer was allocated with cudaMalloc.");
  }
  report_fault(format_text("host pointer in a kernel: {} at address {}", access,
                           format_hexadecimal(address)),
               "A kernel cannot access memory from malloc, new, std::vector or a host variable. "
               "Allocate with cudaMalloc and copy the data with cudaMemcpy.");
}

// ---- Data races ---------------------------------------------------------------------------------

// Returns the index, in grid.block_epochs, of the block that made an access of the current kernel.
size_t find_block(Stamp stamp) {
  return std::ranges::upper_bound(grid.block_epochs, stamp) - grid.block_epochs.begin() - 1;
}

// Whether a fence published the access, and the current thread then made a strong read.
bool is_published_and_acquired(Stamp stamp) {
  if (stamp >= std::max(current_thread->acquire_epoch, block.acquire_epoch)) return false;
  if (stamp >= block.begin_epoch) return stamp < threads[get_rank(stamp)].fence_epoch;
  const Epoch block_epoch = grid.block_epochs[find_block(stamp)];
  return std::ranges::any_of(std::array{get_rank(stamp), unsigned{kMaxBlockThreads}},
                             [&](auto key) {
                               const auto entry = grid.fence_epochs.find(block_epoch + key);
                               return entry != grid.fence_epochs.end() && stamp < entry->second;
                             });
}

// The common cases of is_ordered. Accesses before `horizon` are irrelevant or synchronized.
[[gnu::always_inline]] inline bool is_trivially_ordered(Stamp stamp, Epoch horizon,
                                                        const Thread& thread) {
  if (stamp < horizon) return true;
  if (stamp < block.begin_epoch) return false;
  const unsigned rank_difference = get_rank(stamp) ^ thread.rank;
  return stamp < block.barrier_epoch || rank_difference == 0 ||
         (rank_difference < kLaneCount && stamp < thread.warp->barrier_epoch);
}

// Whether an access that is not trivially ordered happens before the current thread's next one.
bool is_ordered(Stamp stamp) {
  const Thread& thread = *current_thread;
  if (stamp < operation_epoch) return is_before_operation(stamp);
  const unsigned rank = get_rank(stamp);
  if (stamp >= block.begin_epoch && (rank ^ thread.rank) < kLaneCount &&
      stamp < thread.warp->lane_epochs[thread.rank % kLaneCount][rank % kLaneCount])
    return true;
  return is_published_and_acquired(stamp);
}

std::string describe_access(Stamp stamp) {
  const Site& site = sites[get_site_index(stamp)];
  return format_text("the {} at {}", get_kind_name(site.kind),
                     find_source_line(site.return_address));
}

[[noreturn]] void report_race(const Region& region, uintptr_t address, Stamp stamp, Stamp other,
                              void* return_address = nullptr) {
  std::string other_name, advice;
  if (other < operation_epoch) {
    other_name = describe_operation(other);
    advice =
        "Queue both in one stream, or order them with cudaEventRecord and cudaStreamWaitEvent.";
  } else {
    other_name = format_text("block {}, thread {}",
                             format_index(unflatten_index(find_block(other), grid.size)),
                             format_index(threads[get_rank(other)].index));
    advice = other < block.begin_epoch
                 ? "Blocks run in any order. Give each thread a separate element, use an atomic "
                   "operation, or divide the work between two kernels."
                 : "Separate the two accesses with __syncthreads(), or with __syncwarp() within a "
                   "warp, or use an atomic operation.";
  }
  report_fault(format_text("data race at {}: {} is not ordered with {} by {}",
                           describe_location(region, address), describe_access(stamp),
                           describe_access(other), other_name),
               advice, return_address);
}

// Lanes that communicate through volatile shared memory assume lockstep execution, which GPUs have
// not guaranteed since Volta.
bool is_strong_pair(const Region& region, AccessKind kind, Stamp other) {
  if (!is_strong(kind) || !is_strong(get_kind(other))) return false;
  return region.space != MemorySpace::kShared || is_atomic(kind) || is_atomic(get_kind(other)) ||
         (get_rank(other) ^ current_thread->rank) >= kLaneCount;
}

// Handles an earlier access to the cell that is not trivially ordered. Returns whether it is ordered.
[[gnu::noinline]] bool check_conflict(const Region& region, const ShadowCell& cell, Stamp stamp,
                                      Stamp other) {
  const AccessKind kind = get_kind(stamp), other_kind = get_kind(other);
  if (is_strong_pair(region, kind, other)) return false;
  if (is_ordered(other)) return true;
  const uintptr_t address = region.range.begin + ((&cell - region.cells) << region.cell_shift);
  if (reads_value(kind) || reads_value(other_kind)) report_race(region, address, stamp, other);
  ConcurrentWrite write{address, size_t{1} << region.cell_shift, 0, stamp, other};
  std::memcpy(&write.previous_value, to_pointer(address), write.bytes);
  concurrent_writes.push_back(write);
  return false;
}

[[noreturn]] void report_uninitialized_read(const Region& region, uintptr_t address) {
  // If another thread is about to write the element, the cause is a missing barrier: that thread
  // gets its turn, and reports the race.
  yield_thread();
  report_fault("read of uninitialized memory at " + describe_location(region, address),
               region.space == MemorySpace::kShared
                   ? "Shared memory is undefined when a block starts. Write the element first, and "
                     "call __syncthreads() before another thread reads it."
                   : "cudaMalloc does not clear memory. Initialize it with cudaMemcpy, cudaMemset "
                     "or a kernel.");
}

bool tracks_initialization(const Region& region) {
  return region.space == MemorySpace::kShared ||
         (region.space == MemorySpace::kDevice && !region.variable_name);
}

// A vector load may include padding, so a read is uninitialized only if all of its bytes are.
[[gnu::always_inline]] inline void update_shadow(Region& region, const Site& site, AccessKind kind,
                                                 uintptr_t address, size_t bytes) {
  const Thread& thread = *current_thread;
  const Stamp stamp = current_epoch | thread.rank << kSiteBits | site.index;
  const bool is_shared = region.space == MemorySpace::kShared;
  const Epoch horizon = is_shared ? block.begin_epoch : synchronized_epoch;
  Stamp last_write = 0;
  for (ShadowCell& cell : region.get_cells(address, bytes)) {
    last_write = std::max(last_write, cell.write);
    const bool is_after_write = is_trivially_ordered(cell.write, horizon, thread) ||
                                check_conflict(region, cell, stamp, cell.write);
    if (!is_write(kind)) {
      cell.reads[is_trivially_ordered(cell.reads[0], horizon, thread) ? 0 : 1] = stamp;
      continue;
    }
    for (const Stamp read : cell.reads) {
      if (!is_trivially_ordered(read, horizon, thread)) check_conflict(region, cell, stamp, read);
    }
    // Among concurrent strong writes the first is kept: the last would be ordered for its thread.
    if (!is_strong(kind)) {
      cell = {stamp, {}};
    } else if (is_after_write || !is_strong(get_kind(cell.write))) {
      cell.write = stamp;
    }
  }
  if (reads_value(kind) && last_write < (is_shared ? horizon : 1) && tracks_initialization(region))
    report_uninitialized_read(region, address);
}

[[noreturn]] void report_misaligned_access(const Region& region, AccessKind kind, uintptr_t address,
                                           size_t alignment) {
  report_fault(format_text("misaligned {}-byte {} at {}", alignment, get_kind_name(kind),
                           describe_location(region, address)),
               format_text("The address must be a multiple of {}. Check the offset that is added "
                           "before the pointer is cast.",
                           alignment));
}

[[gnu::always_inline]] inline void check_device_access(Site& site, AccessKind kind,
                                                       uintptr_t address, size_t bytes,
                                                       size_t alignment, bool is_counted) {
  if (is_strong(kind) && ++current_thread->poll_count % kPollsBeforeYield == 0) yield_thread();
  if (unchecked_range.contains(address)) return;
  Region* region = site.region;
  if (!region->kernel_range.contains(address, bytes)) [[unlikely]] {
    region = resolve_region(kind, address, bytes);
    if (!region) return;
    site.region = region;
  }
  if (address & (alignment - 1)) report_misaligned_access(*region, kind, address, alignment);
  if (is_write(kind) && region->space == MemorySpace::kConstant) {
    report_fault("write to " + region->format_name(),
                 "Only the host can write constant memory, with cudaMemcpyToSymbol.");
  }
  if (is_strong(kind) && kind != AccessKind::kVolatileWrite)
    current_thread->acquire_epoch = block.pending_acquire_epoch = current_epoch;
  update_shadow(*region, site, kind, address, bytes);
  if (is_counting && is_counted) [[unlikely]] {
    count_access(site, region->space, address, bytes, alignment);
  }
}

// ---- The hooks ----------------------------------------------------------------------------------

Site** site_slots = nullptr;  // by half the return address's offset in the executable

Site*& get_site_slot(void* return_address) {
  return site_slots[(uintptr_t(return_address) - uintptr_t(executable_begin)) / 2];
}

[[gnu::always_inline]] inline void handle_access(void* return_address, AccessKind kind,
                                                 const void* pointer, size_t bytes,
                                                 size_t alignment) {
  const auto address = uintptr_t(pointer);
  if (!current_thread) {
    if (allocation_arena.contains(address) || variable_range.contains(address))
      check_host_access(pointer, bytes, is_write(kind));
  } else if (is_strong(kind) || !unchecked_range.contains(address)) {
    Site* site = get_site_slot(return_address);
    check_device_access(site ? *site : get_site(return_address, kind), kind, address, bytes,
                        alignment, true);
  }
}

// For the C library's functions and for structures, whose alignment is not known.
[[gnu::noinline]] void handle_range(void* return_address, AccessKind kind, const void* pointer,
                                    size_t bytes) {
  if (bytes == 0) return;
  handle_access(return_address, kind, pointer, bytes, (uintptr_t(pointer) | bytes) % 4 ? 1 : 4);
}

}  // namespace

Site& get_site(void* return_address, AccessKind kind) {
  if (!site_slots)
    site_slots = static_cast<Site**>(std::calloc((code_end - executable_begin) / 2, sizeof(Site*)));
  // A call from a shared library uses one common slot for each kind of access.
  const bool is_in_executable = return_address >= executable_begin && return_address < code_end;
  Site*& slot = get_site_slot(is_in_executable ? return_address : executable_begin + 2 * int(kind));
  if (slot) return *slot;
  if (site_count == std::size(sites))
    exit_unsupported("a program with over 65,536 memory accesses");
  sites[site_count] = {return_address, &empty_region, uint16_t(site_count), kind};
  return *(slot = &sites[site_count++]);
}

Site& get_site(unsigned index) { return sites[index]; }

void initialize_access_checks() {
  get_site(nullptr, AccessKind::kRead);
  unchecked_range = get_options().checks_accesses
                        ? AddressRange{uintptr_t(local_memory), kLocalMemoryBytes}
                        : AddressRange{0, SIZE_MAX};
}

void check_access(Site& site, const void* pointer, size_t bytes, size_t alignment) {
  check_device_access(site, site.kind, uintptr_t(pointer), bytes, alignment, true);
}

void check_uncounted_access(Site& site, const void* pointer, size_t bytes) {
  check_device_access(site, site.kind, uintptr_t(pointer), bytes, 1, false);
}

void check_atomic(const void* address, size_t bytes, bool reads_value) {
  const AccessKind kind = reads_value ? AccessKind::kAtomic : AccessKind::kExchange;
  handle_access(__builtin_return_address(0), kind, address, bytes, bytes);
}

void verify_concurrent_writes() {
  for (const ConcurrentWrite& write : concurrent_writes) {
    if (std::memcmp(to_pointer(write.address), &write.previous_value, write.bytes) != 0)
      report_race(*find_region(write.address), write.address, write.stamp, write.other_stamp,
                  sites[get_site_index(write.stamp)].return_address);
  }
  concurrent_writes.clear();
}

void check_operation_access(Region& region, Site& site, uintptr_t address, size_t bytes) {
  if (!get_options().checks_accesses) return;
  const Stamp stamp = current_epoch | site.index;
  const auto check_order = [&](Stamp other) {
    if (other >= synchronized_epoch && other < operation_epoch && !is_before_operation(other))
      report_race(region, address, stamp, other);
  };
  for (ShadowCell& cell : region.get_cells(address, bytes)) {
    check_order(cell.write);
    if (is_write(site.kind)) {
      std::ranges::for_each(cell.reads, check_order);
      cell = {stamp, {}};
    } else {
      cell.reads[cell.reads[0] < synchronized_epoch ? 0 : 1] = stamp;
    }
    address += size_t{1} << region.cell_shift;
  }
}

bool is_any_byte_initialized(Region& region, uintptr_t address, size_t bytes) {
  return !get_options().checks_accesses || !tracks_initialization(region) ||
         std::ranges::any_of(region.get_cells(address, bytes), &ShadowCell::write);
}

void check_host_access(const void* pointer, size_t bytes, bool is_write) {
  const std::scoped_lock lock(emulator_mutex);
  const auto address = uintptr_t(pointer);
  Region* region =
      allocation_arena.contains(address) ? find_nearest_region(address) : find_region(address);
  if (!region || region->space == MemorySpace::kShared) return;
  const auto describe = [&] {
    return format_text("{}-byte {} at {}", bytes, is_write ? "write" : "read",
                       describe_location(*region, address));
  };
  if (!region->is_host_accessible()) {
    report_fault("device pointer on the host: " + describe(),
                 "The host cannot access device memory. Copy the data with cudaMemcpy, or with "
                 "cudaMemcpyToSymbol or cudaMemcpyFromSymbol for a variable.");
  }
  if (region->is_freed || !region->range.contains(address, bytes))
    report_fault("invalid access on the host: " + describe(), "Check the index and the pointer.");
  for (const ShadowCell& cell : region->get_cells(address, bytes)) {
    for (const Stamp other :
         {cell.write, is_write ? cell.reads[0] : 0, is_write ? cell.reads[1] : 0}) {
      if (is_before_host(other)) continue;
      report_fault(
          format_text("{} before synchronization: the host's {} is not ordered with {} by {}",
                      is_write ? "memory of an asynchronous operation overwritten"
                               : "asynchronous result read",
                      describe(), describe_access(other), describe_operation(other)),
          "Call cudaStreamSynchronize or cudaDeviceSynchronize first.");
    }
  }
}

}  // namespace emulator

// ---- The functions that g++ -fsanitize=thread and -fsanitize=bounds call ------------------------

// NOLINTBEGIN(bugprone-reserved-identifier)
using emulator::AccessKind;

#define DEFINE_ACCESS_HOOK(name, kind, bytes)                                                      \
  extern "C" void __tsan_##name##bytes(const void* address) {                                      \
    emulator::handle_access(__builtin_return_address(0), AccessKind::kind, address, bytes, bytes); \
  }
#define DEFINE_ACCESS_HOOKS(bytes)                        \
  DEFINE_ACCESS_HOOK(read, kRead, bytes)                  \
  DEFINE_ACCESS_HOOK(write, kWrite, bytes)                \
  DEFINE_ACCESS_HOOK(volatile_read, kVolatileRead, bytes) \
  DEFINE_ACCESS_HOOK(volatile_write, kVolatileWrite, bytes)
DEFINE_ACCESS_HOOKS(1)
DEFINE_ACCESS_HOOKS(2)
DEFINE_ACCESS_HOOKS(4)
DEFINE_ACCESS_HOOKS(8)
DEFINE_ACCESS_HOOKS(16)

extern "C" {

void __tsan_read_range(const void* address, size_t bytes) {
  emulator::handle_range(__builtin_return_address(0), AccessKind::kRead, address, bytes);
}
void __tsan_write_range(const void* address, size_t bytes) {
  emulator::handle_range(__builtin_return_address(0), AccessKind::kWrite, address, bytes);
}

// A call instruction has several bytes, so the preceding address identifies a second site.
void* emulator_memmove(void* destination, const void* source, size_t bytes) {
  char* return_address = static_cast<char*>(__builtin_return_address(0));
  emulator::handle_range(return_address, AccessKind::kRead, source, bytes);
  emulator::handle_range(return_address - 2, AccessKind::kWrite, destination, bytes);
  return std::memmove(destination, source, bytes);
}
void* emulator_memset(void* destination, int value, size_t bytes) {
  emulator::handle_range(__builtin_return_address(0), AccessKind::kWrite, destination, bytes);
  return std::memset(destination, value, bytes);
}
int emulator_memcmp(const void* a, const void* b, size_t bytes) {
  for (const void* operand : {a, b})
    emulator::handle_range(__builtin_return_address(0), AccessKind::kRead, operand, bytes);
  return std::memcmp(a, b, bytes);
}

// Local arrays are not instrumented, and an index into one row may land in another.
void __ubsan_handle_out_of_bounds(const void* description, intptr_t index) {
  struct Type {
    uint16_t kind, information;
    char name[1];
  };
  struct Description {
    const char* file;
    uint32_t line, column;
    const Type *array_type, *index_type;
  };
  if (!emulator::current_thread || !emulator::get_options().checks_accesses) return;
  const auto& [file, line, column, array_type, index_type] =
      *static_cast<const Description*>(description);
  constexpr uint16_t kInt32 = 5 << 1 | 1;  // the logarithm of the width, and a sign bit
  emulator::report_fault(
      emulator::format_text("out-of-bounds index {} in an array of type {}",
                            index_type->information == kInt32 ? int32_t(index) : index,
                            +array_type->name),
      "Each index must be less than the length of its dimension, and not negative.");
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier)
