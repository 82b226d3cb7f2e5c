#include "kernels/sort/heuristics.h"

#include <initializer_list>

#include "kernels/support/rounding.h"

namespace ladder::sort {
namespace {

// A pass with digits of over 8 bits needs this many keys to amortize the scan of its histogram.
constexpr int64_t kMinKeyCountForWideDigits = 1 << 11;

// The smallest tile that holds all keys. If none does, small tiles, until there are enough large
// tiles for half of the SMs.
TileShape select_tile(int64_t key_count, int sm_count) {
  for (const TileShape tile : {kSmallTile, kMediumTile, kLargeTile}) {
    if (key_count <= tile.get_key_count()) return tile;
  }
  return ceil_div(key_count, kLargeTile.get_key_count()) < sm_count / 2 ? kSmallTile : kLargeTile;
}

}  // namespace

GpuConfig select_gpu_config(int64_t key_count, int sm_count) {
  // A 32-bit status word has 30 value bits, and its count includes the last tile's padding.
  constexpr int64_t kMaxCount32 = (1 << 30) - 1;
  const TileShape tile = select_tile(key_count, sm_count);
  return {.tile = tile,
          .tile_count = ceil_div(key_count, tile.get_key_count()),
          .has_64_bit_counts = key_count + tile.get_key_count() > kMaxCount32};
}

// 10 bits leave two LSD passes of 11 bits, if the buckets are large enough for those. Otherwise
// 8 bits leave three passes of 8.
int select_msd_digit_bits(int64_t key_count) {
  return key_count >> kMaxMsdDigitBits > kMinKeyCountForWideDigits ? kMaxMsdDigitBits : 8;
}

int select_lsd_pass_count(int64_t key_count, int key_bits) {
  return int(ceil_div(key_bits, key_count >= kMinKeyCountForWideDigits ? kMaxLsdDigitBits : 8));
}

}  // namespace ladder::sort
