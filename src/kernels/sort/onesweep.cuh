// The kernels of the GPU radix sort: Adinets and Merrill's Onesweep (arXiv 2206.01784). Count is an
// unsigned type that holds any key index and two flag bits.
#pragma once

#include "kernels/sort/digit_tile.cuh"

namespace ladder::sort {

constexpr int kHistogramBlockSize = kPassCount * kRadix;

// Must be zero at the start of a sort.
template <class Count>
struct GlobalCounters {
  Count histograms[kPassCount][kRadix];
  unsigned started_tile_counts[kPassCount];
};

// A status word is what one tile has published about one digit: zero at first, then the tile's
// count (kPartial), then the output index after the tile's last key of that digit (kInclusive).
template <class Count>
struct StatusWord {
  static constexpr Count kPartial = Count{1} << (8 * sizeof(Count) - 2), kInclusive = 2 * kPartial,
                         kValueMask = kPartial - 1;
};

// Counts the digits of all passes, and zeroes the status words. kIsAligned promises that `input` is
// 16-byte aligned; otherwise key_count must be at least 3.
template <class Count, class Codec, bool kIsAligned>
__global__ void __launch_bounds__(kHistogramBlockSize)
    histogram_kernel(const Key* __restrict__ input, int64_t key_count,
                     GlobalCounters<Count>* counters, uint4* status_vectors,
                     int64_t status_vector_count, Codec codec) {
  __shared__ unsigned histograms[kPassCount][kRadix];
  const int thread_pass = threadIdx.x / kRadix, thread_digit = threadIdx.x % kRadix;
  histograms[thread_pass][thread_digit] = 0;
  __syncthreads();
  const auto count_key = [&](Key key) {
#pragma unroll
    for (int pass = 0; pass < kPassCount; ++pass)
      atomicAdd(&histograms[pass][extract_digit(codec.encode_key(key), pass)], 1);
  };
  const int64_t thread_index = blockIdx.x * blockDim.x + threadIdx.x;
  const int64_t thread_count = gridDim.x * blockDim.x;
  if constexpr (!kIsAligned) {
    const int unaligned_count = -reinterpret_cast<uintptr_t>(input) % sizeof(uint4) / sizeof(Key);
    if (thread_index < unaligned_count) count_key(input[thread_index]);
    input += unaligned_count;
    key_count -= unaligned_count;
  }
  if (thread_index < key_count % 4) count_key(input[key_count - 1 - thread_index]);
#pragma unroll 2
  for (int64_t i = thread_index; i < key_count / 4; i += thread_count) {
    const uint4 keys = reinterpret_cast<const uint4*>(input)[i];
    count_key(keys.x), count_key(keys.y), count_key(keys.z), count_key(keys.w);
  }
  for (int64_t i = thread_index; i < status_vector_count; i += thread_count) status_vectors[i] = {};
  __syncthreads();
  atomicAdd(&counters->histograms[thread_pass][thread_digit],
            Count{histograms[thread_pass][thread_digit]});
}

// Sums one digit's status words over the preceding tiles, back to the first inclusive one. `status`
// is this tile's word. Several words are loaded at a time, to overlap the L2 cache's latency.
template <class Count>
__device__ Count run_decoupled_lookback(const volatile Count* status, unsigned tile_index) {
  constexpr int kUnrollFactor = 4;
  for (Count sum = 0;; status -= kUnrollFactor * kRadix, tile_index -= kUnrollFactor) {
    Count words[kUnrollFactor];
#pragma unroll
    for (int i = 0; i < kUnrollFactor; ++i)
      words[i] = unsigned(i) < tile_index ? status[-(i + 1) * kRadix] : 0;
#pragma unroll
    for (int i = 0; i < kUnrollFactor; ++i) {
      while (words[i] == 0) words[i] = status[-(i + 1) * kRadix];
      sum += words[i] & StatusWord<Count>::kValueMask;
      if (words[i] & StatusWord<Count>::kInclusive) return sum;
    }
  }
}

// One pass: a stable partition by one digit. A block sorts one tile, and its thread d computes the
// output offset of digit d.
template <class Tile, class Count, class Codec>
__global__ void __launch_bounds__(Tile::kThreadCount, 2)
    onesweep_kernel(const Key* __restrict__ input, Key* __restrict__ output, int64_t key_count,
                    int pass, GlobalCounters<Count>* counters, Count* status_words,
                    Codec input_codec, Codec output_codec) {
  using Status = StatusWord<Count>;
  __shared__ typename Tile::SharedStorage shared;
  __shared__ Count output_offsets[kRadix];  // a key's output index minus its index in the tile
  __shared__ unsigned tile_index;
  // Tiles are numbered in the order in which they start, so the lookback cannot deadlock on a block
  // that is not resident.
  if (threadIdx.x == 0) tile_index = atomicAdd(&counters->started_tile_counts[pass], 1);
  __syncthreads();
  const int64_t tile_offset = int64_t{tile_index} * Tile::kKeyCount;
  const int tile_size = min(key_count - tile_offset, int64_t{Tile::kKeyCount});
  const bool has_digit = threadIdx.x < kRadix;
  volatile Count* status = status_words + int64_t{tile_index} * kRadix + threadIdx.x;

  Tile tile(shared);
  // The constant size removes the bounds checks from a full tile's loads.
  tile_size == Tile::kKeyCount ? tile.load_keys(input + tile_offset, Tile::kKeyCount, input_codec)
                               : tile.load_keys(input + tile_offset, tile_size, input_codec);
  Count prefix =
      tile_index == 0
          ? compute_exclusive_sum(has_digit ? counters->histograms[pass][threadIdx.x] : 0)
          : 0;
  const unsigned digit_count = tile.rank_keys(pass);
  if (has_digit)
    *status = (prefix + digit_count) | (tile_index == 0 ? Status::kInclusive : Status::kPartial);
  const unsigned digit_offset = tile.scatter_keys(pass, digit_count);
  if (has_digit) {
    if (tile_index > 0) {
      prefix = run_decoupled_lookback(status, tile_index);
      *status = (prefix + digit_count) | Status::kInclusive;
    }
    output_offsets[threadIdx.x] = prefix - digit_offset;
  }
  __syncthreads();
#pragma unroll
  for (int j = 0; j < Tile::kKeyCount; j += Tile::kThreadCount) {
    const int i = j + threadIdx.x;
    const Key key = shared.keys[i];
    if (i < tile_size)
      output[Count(output_offsets[extract_digit(key, pass)] + i)] = output_codec.decode_key(key);
  }
}

// All passes in shared memory, for an input that fits in one tile.
template <class Tile, class Codec>
__global__ void __launch_bounds__(Tile::kThreadCount)
    single_tile_kernel(const Key* input, Key* output, int key_count, Codec codec) {
  __shared__ typename Tile::SharedStorage shared;
  Tile tile(shared);
#pragma unroll 1
  for (int pass = 0; pass < kPassCount; ++pass) {
    tile.load_keys(pass == 0 ? input : shared.keys, key_count, pass == 0 ? codec : Codec{});
    tile.scatter_keys(pass, tile.rank_keys(pass));
    __syncthreads();
  }
  for (int i = threadIdx.x; i < key_count; i += Tile::kThreadCount)
    output[i] = codec.decode_key(shared.keys[i]);
}

}  // namespace ladder::sort
