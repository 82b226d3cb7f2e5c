// The C++ equivalents of inline PTX. Any other PTX makes the program exit with status 77.
#pragma once

#include <cmath>
#include <cstdint>

#include "intrinsics.h"

// ---- The wrappers of kernels/cuda/ptx/, whose headers the emulator replaces by this one ----------

namespace ladder {

template <int kBytes>
EMULATOR_INLINE void copy_async(void* destination, const void* source, bool is_in_bounds) {
  emulator::start_async_copy(destination, source, kBytes, is_in_bounds ? kBytes : 0);
}
inline void commit_async_copies() { emulator::commit_async_copies(); }
template <int kMaxPending>
void wait_async_copies() {
  emulator::wait_for_async_copies(kMaxPending);
}
inline void wait_all_async_copies() {
  commit_async_copies();
  wait_async_copies<0>();
}

EMULATOR_INLINE unsigned match_bit(unsigned value, unsigned bit_mask) {
  const unsigned set_lanes = __ballot_sync(~0u, (value & bit_mask) != 0);
  return value & bit_mask ? set_lanes : ~set_lanes;
}

inline void trigger_launch_completion() {}
inline void synchronize_grid_dependency() {}

}  // namespace ladder

// ---- Single instructions ------------------------------------------------------------------------

// rewrite.pl replaces asm("max.f32 %0, %1, %2;" : "=f"(c) : "f"(a), "f"(b)) by c = ptx_max_f32(a, b).
namespace emulator {

inline float ptx_add_f32(float a, float b) { return a + b; }
inline float ptx_mul_f32(float a, float b) { return a * b; }
inline float ptx_fma_rn_f32(float a, float b, float c) { return std::fma(a, b, c); }
inline float ptx_min_f32(float a, float b) { return min(a, b); }
inline float ptx_max_f32(float a, float b) { return max(a, b); }
inline uint32_t ptx_shl_b32(uint32_t a, uint32_t shift) { return shift < 32 ? a << shift : 0; }
inline uint64_t ptx_shl_b64(uint64_t a, uint32_t shift) { return shift < 64 ? a << shift : 0; }

}  // namespace emulator
