// Warp votes.
#pragma once

namespace ladder {

// Returns the mask of the lanes whose `value` equals this lane's in the single bit of `bit_mask`.
// All 32 lanes must call it. The equivalent C++ compiles to twice as many instructions.
__device__ inline unsigned match_bit(unsigned value, unsigned bit_mask) {
  unsigned lane_mask;
  asm volatile(
      "{ .reg .pred is_set;\n"
      "  and.b32 %0, %1, %2;\n"
      "  setp.ne.u32 is_set, %0, 0;\n"
      "  vote.sync.ballot.b32 %0, is_set, 0xffffffff;\n"
      "  @!is_set not.b32 %0, %0; }"
      : "=r"(lane_mask)
      : "r"(value), "r"(bit_mask));
  return lane_mask;
}

}  // namespace ladder
