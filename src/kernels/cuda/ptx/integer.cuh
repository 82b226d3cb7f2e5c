// Integer operations that C++ cannot express.
#pragma once

#include <cstdint>

namespace ladder {

// Returns 1 << shift. PTX defines the result as 0 for a shift of 64 or more, and C++ does not.
__device__ inline uint64_t make_one_hot(uint32_t shift) {
  uint64_t bits;
  asm("shl.b64 %0, 1, %1;" : "=l"(bits) : "r"(shift));
  return bits;
}

// Keeps `pointer` in registers: the compiler cannot recompute it at its later uses.
template <class T>
__device__ void prevent_rematerialization(T*& pointer) {
  asm volatile("" : "+l"(pointer));
}

}  // namespace ladder
