// The functions of the emulator that rewritten source code and the intrinsics call.
#pragma once

#include <cstddef>
#include <cstdint>

#include "vector_types.h"

// An inlined intrinsic has a separate call instruction at each use, which identifies its source line.
#define EMULATOR_INLINE [[gnu::always_inline]] inline

using cudaStream_t = struct CUstream_st*;

namespace emulator {

// Prints "not emulated: FEATURE" and exits with status 77.
[[noreturn]] void exit_unsupported(const char* feature);

// ---- Launches -----------------------------------------------------------------------------------

constexpr size_t kMaxParameterBytes = 32764;

struct KernelCall {
  const char* name;
  int max_block_threads;
  void (*run_thread)(const void* closure);
  const void* closure;  // the kernel's body, with the arguments captured by value
  size_t closure_bytes;
};

struct LaunchBounds {
  int max_block_threads;
  constexpr LaunchBounds(int thread_count = 1024, int /*min_blocks_per_sm*/ = 0)
      : max_block_threads(thread_count) {}
};

// Calling a rewritten kernel only stores its arguments; launch_kernel then runs the grid.
void store_kernel_call(const KernelCall& call);
void launch_kernel(dim3 grid, dim3 block, size_t shared_bytes = 0, cudaStream_t stream = nullptr);

template <class Body>
EMULATOR_INLINE void bind_kernel(const char* name, LaunchBounds bounds, const Body& body) {
  static_assert(sizeof(Body) <= kMaxParameterBytes, "a kernel's parameters exceed 32,764 bytes");
  const auto run_thread = [](const void* closure) {
    Body thread_body = *static_cast<const Body*>(closure);
    thread_body();
  };
  store_kernel_call({name, bounds.max_block_threads, run_thread, &body, sizeof body});
}

// ---- Memory -------------------------------------------------------------------------------------

enum class MemorySpace { kDevice, kConstant, kShared, kManaged, kPinned };

constexpr size_t kMaxSharedBytes = 227 << 10;
extern char dynamic_shared_memory[];

bool register_variable(MemorySpace space, const volatile void* address, size_t bytes,
                       const char* name);

// Checks an atomic operation that the caller then performs without instrumentation.
void check_atomic(const void* address, size_t bytes, bool reads_value);

// cp.async: reads `source_bytes` now, and writes them, padded with zeros to `bytes`, at the wait.
void start_async_copy(void* destination, const void* source, size_t bytes, size_t source_bytes);
void commit_async_copies();
void wait_for_async_copies(size_t max_pending_groups);

// ---- Synchronization ----------------------------------------------------------------------------

struct SourceLine {
  const char* file;
  int line;
};

// Returns the number of the block's threads whose predicate is true.
int synchronize_block(bool predicate, SourceLine source_line);
void fence_memory(bool is_device_wide);
void yield_thread();

enum class WarpOperation { kBarrier, kShuffle, kMatch, kAdd, kMin, kMax, kAnd, kOr, kXor };

// Waits for the lanes in `mask`, and returns the calling lane's result of the operation.
int64_t run_warp_operation(WarpOperation operation, unsigned mask, int64_t value,
                           int source_lane = 0);
unsigned get_active_mask(SourceLine source_line);

extern const unsigned lane_index __asm__("emulator_lane_index");

// ---- Profiling ----------------------------------------------------------------------------------

extern const bool is_profiling __asm__("emulator_is_counting");
uint64_t get_iteration_id() noexcept;
void set_iteration_id(uint64_t id) noexcept;

// rewrite.pl adds one to each loop in device code. The iteration ID is a hash of the iteration counts
// of all enclosing loops, and only lanes with equal IDs can execute an instruction together.
class LoopTracker {
 public:
  EMULATOR_INLINE constexpr LoopTracker() {
    if (!__builtin_is_constant_evaluated() && is_profiling) outer_id_ = get_iteration_id();
  }
  EMULATOR_INLINE constexpr ~LoopTracker() {
    if (!__builtin_is_constant_evaluated() && is_profiling) set_iteration_id(outer_id_);
  }
  EMULATOR_INLINE constexpr void begin_iteration() {
    if (!__builtin_is_constant_evaluated() && is_profiling)
      set_iteration_id(((outer_id_ ^ outer_id_ >> 29) * 0x9e3779b97f4a7c15) + ++iteration_count_);
  }

 private:
  uint64_t outer_id_ = 0, iteration_count_ = 0;
};

}  // namespace emulator
