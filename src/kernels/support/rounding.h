// Integer division that rounds up, for host and device code.
#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define LADDER_HOST_DEVICE __host__ __device__
#else
#define LADDER_HOST_DEVICE
#endif

namespace ladder {

LADDER_HOST_DEVICE constexpr int64_t ceil_div(int64_t value, int64_t divisor) {
  return (value + divisor - 1) / divisor;
}

LADDER_HOST_DEVICE constexpr int64_t round_up(int64_t value, int64_t multiple) {
  return ceil_div(value, multiple) * multiple;
}

// The largest extent of one array dimension. A kernel can round such a coordinate up to a tile
// without overflowing `int`, but a product of extents needs 64 bits.
constexpr int64_t kMaxExtent = 2'000'000'000;

}  // namespace ladder
