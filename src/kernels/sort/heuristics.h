// The tile and digit sizes of the radix sorts, as pure functions of the input size and the device.
#pragma once

#include <cstdint>

namespace ladder::sort {

// ---- GPU ----------------------------------------------------------------------------------------

struct TileShape {
  int thread_count, items_per_thread;

  constexpr int get_key_count() const { return thread_count * items_per_thread; }
  bool operator==(const TileShape&) const = default;
};

constexpr TileShape kSmallTile{256, 8}, kMediumTile{512, 10}, kLargeTile{512, 16};

struct GpuConfig {
  TileShape tile;  // kMediumTile only if tile_count is 1
  int64_t tile_count;
  bool has_64_bit_counts;  // only with kLargeTile
};

GpuConfig select_gpu_config(int64_t key_count, int sm_count);

// ---- CPU ----------------------------------------------------------------------------------------

// The LSD sort's two buffers of this many keys fit in a core's L2 cache.
constexpr int64_t kMaxLsdKeyCount = 1 << 16;
// Below this size, synchronizing the threads takes longer than the time that they save.
constexpr int64_t kMinParallelKeyCount = 1 << 15;
constexpr int kMaxMsdDigitBits = 10, kMaxLsdDigitBits = 11, kMaxLsdPassCount = 4;

int select_msd_digit_bits(int64_t key_count);

// The number of passes, with digits of equal width, that sort keys of `key_bits` significant bits.
int select_lsd_pass_count(int64_t key_count, int key_bits);

}  // namespace ladder::sort
