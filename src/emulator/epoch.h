// Logical time. The epoch advances at every event that can order two memory accesses: the start of a
// stream operation or of a block, a barrier, a warp barrier and a fence.
#pragma once

#include <cstdint>

namespace emulator {

using Epoch = uint64_t;

// A stamp records one access as epoch | thread rank << kSiteBits | site index. Epochs are multiples
// of kEpochStep, so a stamp compares directly with an epoch. The stamp 0 means no access.
using Stamp = uint64_t;
constexpr int kSiteBits = 16, kRankBits = 10;
constexpr Epoch kEpochStep = Epoch{1} << (kSiteBits + kRankBits);

inline Epoch current_epoch = kEpochStep;

inline Epoch advance_epoch() { return current_epoch += kEpochStep; }
inline unsigned get_rank(Stamp stamp) { return stamp % kEpochStep >> kSiteBits; }
inline unsigned get_site_index(Stamp stamp) { return stamp % (1 << kSiteBits); }

}  // namespace emulator
