// One thread's LSD radix sort of an array that fits in its L2 cache.
#pragma once

#include <span>

#include "kernels/sort/heuristics.h"
#include "kernels/sort/key_codec.h"

namespace ladder::sort {

struct LsdScratch {
  alignas(64) Key buffers[2][kMaxLsdKeyCount];
  uint32_t histograms[kMaxLsdPassCount][1 << kMaxLsdDigitBits];
};

// Sorts at most kMaxLsdKeyCount keys, whose encodings are at least `min_key` and exceed it by less
// than 2^key_bits, where key_bits >= 1. `output` may be keys.data().
void run_lsd_sort(std::span<const Key> keys, Key* output, KeyCodec codec, Key min_key, int key_bits,
                  LsdScratch& scratch);

}  // namespace ladder::sort
