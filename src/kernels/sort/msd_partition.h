// One thread's part of an MSD radix partition: the three passes over its chunk of the keys.
#pragma once

#include <span>

#include "kernels/sort/heuristics.h"
#include "kernels/sort/key_codec.h"

namespace ladder::sort {

constexpr int kMaxBucketCount = 1 << kMaxMsdDigitBits;

// The statistics of the encoded keys.
struct KeyStatistics {
  Key min_key, max_key;
  bool is_sorted;
};

// `keys` must not be empty.
KeyStatistics compute_key_statistics(std::span<const Key> keys, KeyCodec codec);

// Maps a key to its bucket. Subtracting the minimum discards the high bits that all keys share,
// even if their range straddles a power of two, as that of small signed integers does.
struct BucketMap {
  KeyCodec codec;
  Key min_key;
  int shift, bucket_count;

  Key get_bucket_index(Key key) const { return (codec.encode_key(key) - min_key) >> shift; }
};

struct PartitionScratch {
  static constexpr int kBufferKeyCount = 32;  // two cache lines

  alignas(64) Key write_buffers[kMaxBucketCount][kBufferKeyCount];
  int64_t counts[kMaxBucketCount];
  int64_t offsets[kMaxBucketCount];  // the destination index of the chunk's first key in a bucket
};

// Sets scratch.counts.
void count_buckets(std::span<const Key> keys, BucketMap map, PartitionScratch& scratch);

// Writes each bucket's keys to `destination`, starting at scratch.offsets.
void scatter_to_buckets(std::span<const Key> keys, BucketMap map, Key* destination,
                        PartitionScratch& scratch);

}  // namespace ladder::sort
