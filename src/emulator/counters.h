// The profile: groups the lanes' accesses into warp-wide requests, and counts their cost.
#pragma once

#include "access_checks.h"

namespace emulator {

extern bool is_counting __asm__("emulator_is_counting");

// Starts counting, and prints the counters when the program exits.
void enable_counters();

// An access of more than `alignment` bytes counts as several instructions.
void count_access(const Site& site, MemorySpace space, uintptr_t address, size_t bytes,
                  size_t alignment);

void count_pending_requests();

// Called when the running warp reconverges, and before another warp runs.
inline void flush_requests() {
  if (is_counting) count_pending_requests();
}

}  // namespace emulator
