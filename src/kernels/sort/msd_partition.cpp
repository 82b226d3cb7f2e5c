#include "kernels/sort/msd_partition.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <cstring>

namespace ladder::sort {
namespace {

constexpr size_t kBufferKeyCount = PartitionScratch::kBufferKeyCount;

constexpr size_t kBatchSize = 64;

// Calls visit(batch, bucket_indices) for consecutive batches of the keys. A separate loop computes
// the bucket indices, so that the compiler vectorizes it.
template <class Visitor>
void for_each_batch(std::span<const Key> keys, BucketMap map, Visitor visit) {
  const auto visit_batch = [&](auto batch) {
    Key bucket_indices[kBatchSize];
    for (size_t i = 0; i < batch.size(); ++i) bucket_indices[i] = map.get_bucket_index(batch[i]);
    visit(batch, bucket_indices);
  };
  for (; keys.size() >= kBatchSize; keys = keys.subspan(kBatchSize))
    visit_batch(keys.first<kBatchSize>());
  visit_batch(keys);
}

// Both pointers are aligned to a cache line. A non-temporal store does not read the line first.
void store_full_buffer(const Key* buffer, Key* destination) {
#ifdef __SSE2__
  for (size_t i = 0; i < kBufferKeyCount * sizeof(Key) / sizeof(__m128i); ++i) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(destination) + i,
                     reinterpret_cast<const __m128i*>(buffer)[i]);
  }
#else
  std::memcpy(destination, buffer, kBufferKeyCount * sizeof(Key));
#endif
}

void fence_non_temporal_stores() {
#ifdef __SSE2__
  _mm_sfence();
#endif
}

// The index in a write buffer that corresponds to a destination address.
size_t get_buffer_index(const Key* address) {
  return reinterpret_cast<uintptr_t>(address) / sizeof(Key) % kBufferKeyCount;
}

}  // namespace

KeyStatistics compute_key_statistics(std::span<const Key> keys, KeyCodec codec) {
  Key min_key = codec.encode_key(keys[0]), max_key = min_key, has_inversion = 0;
  for (size_t i = 1; i < keys.size(); ++i) {
    const Key key = codec.encode_key(keys[i]);
    min_key = std::min(min_key, key);
    max_key = std::max(max_key, key);
    has_inversion |= key < codec.encode_key(keys[i - 1]);
  }
  return {min_key, max_key, !has_inversion};
}

void count_buckets(std::span<const Key> keys, BucketMap map, PartitionScratch& scratch) {
  // Consecutive keys increment different histograms, so that the increments of one frequent bucket
  // do not form a single dependency chain.
  constexpr size_t kHistogramCount = 4;
  int64_t histograms[kMaxBucketCount][kHistogramCount];
  std::memset(histograms, 0, map.bucket_count * sizeof histograms[0]);
  for_each_batch(keys, map, [&](auto batch, const Key* buckets) {
    const size_t key_count = batch.size();
#pragma GCC unroll 4
    for (size_t i = 0; i < key_count; ++i) ++histograms[buckets[i]][i % kHistogramCount];
  });
  for (int bucket = 0; bucket < map.bucket_count; ++bucket) {
    scratch.counts[bucket] = 0;
    for (const int64_t count : histograms[bucket]) scratch.counts[bucket] += count;
  }
}

// Software write combining: a bucket's keys collect in a buffer that mirrors aligned cache lines of
// the destination, so that memory receives full lines instead of single keys.
void scatter_to_buckets(std::span<const Key> keys, BucketMap map, Key* destination,
                        PartitionScratch& scratch) {
  Key* cursors[kMaxBucketCount];
  for (int bucket = 0; bucket < map.bucket_count; ++bucket)
    cursors[bucket] = destination + scratch.offsets[bucket];

  // Stores the first `end_index` keys of a buffer, which end at `end`. A bucket's first and last
  // buffers are partial, because other buckets or chunks own the rest of their cache lines.
  const auto flush_buffer = [&](size_t bucket, size_t end_index, Key* end) {
    const Key* buffer = scratch.write_buffers[bucket];
    const size_t count = std::min<size_t>(end_index, end - destination - scratch.offsets[bucket]);
    if (count == kBufferKeyCount) {
      store_full_buffer(buffer, end - count);
    } else {
      std::copy_n(buffer + end_index - count, count, end - count);
    }
  };
  for_each_batch(keys, map, [&](auto batch, const Key* buckets) {
    // A separate loop, so that no load of a cursor stalls on a store with an unknown address.
    Key* addresses[kBatchSize];
    const size_t key_count = batch.size();
#pragma GCC unroll 4
    for (size_t i = 0; i < key_count; ++i) addresses[i] = cursors[buckets[i]]++;
#pragma GCC unroll 4
    for (size_t i = 0; i < key_count; ++i) {
      const size_t buffer_index = get_buffer_index(addresses[i]);
      scratch.write_buffers[buckets[i]][buffer_index] = batch[i];
      if (buffer_index == kBufferKeyCount - 1) [[unlikely]]
        flush_buffer(buckets[i], kBufferKeyCount, addresses[i] + 1);
    }
  });
  for (int bucket = 0; bucket < map.bucket_count; ++bucket)
    flush_buffer(bucket, get_buffer_index(cursors[bucket]), cursors[bucket]);
  fence_non_temporal_stores();
}

}  // namespace ladder::sort
