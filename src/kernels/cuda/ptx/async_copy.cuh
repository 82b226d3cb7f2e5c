// cp.async, which copies from global to shared memory without passing through registers. It needs
// compute capability 8.0.
#pragma once

#include <cstdint>

namespace ladder {

// Starts a copy of 4 or 16 bytes. Unless `is_in_bounds`, it reads nothing and writes zeros.
template <int kBytes>
__device__ void copy_async(void* destination, const void* source, bool is_in_bounds) {
  const uint32_t address = __cvta_generic_to_shared(destination);
  const uint32_t source_bytes = is_in_bounds ? kBytes : 0;
  if constexpr (kBytes == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(address), "l"(source),
                 "r"(source_bytes));
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;" ::"r"(address), "l"(source),
                 "r"(source_bytes));
  }
}

// Makes one group of the copies that this thread has started since the previous commit.
__device__ inline void commit_async_copies() { asm volatile("cp.async.commit_group;"); }

// Waits until at most kMaxPending of this thread's committed groups are unfinished.
template <int kMaxPending>
__device__ void wait_async_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(kMaxPending) : "memory");
}

__device__ inline void wait_all_async_copies() { asm volatile("cp.async.wait_all;" ::: "memory"); }

}  // namespace ladder
