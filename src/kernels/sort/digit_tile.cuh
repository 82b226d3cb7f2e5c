// The block-level step of the GPU radix sort: a stable sort of one tile of keys by one digit.
#pragma once

#include "kernels/cuda/ptx/vote.cuh"
#include "kernels/cuda/runtime.cuh"
#include "kernels/sort/key_codec.h"

namespace ladder::sort {

constexpr int kDigitBits = 8, kRadix = 1 << kDigitBits, kPassCount = 32 / kDigitBits;

__device__ inline unsigned extract_digit(Key key, int pass) {
  return __byte_perm(key, 0, 0x4440 + pass);
}

// Match-any: returns the mask of the lanes that have the same digit as this lane. Testing four bits
// at a time keeps the compiler from running out of predicate registers.
__device__ inline unsigned match_digit(unsigned digit) {
  unsigned lane_mask = kAllLanes;
#pragma unroll
  for (int bit = 0; bit < kDigitBits; ++bit)
    lane_mask &= match_bit(digit >> bit / 4 * 4, 1 << bit % 4);
  return lane_mask;
}

// An exclusive block scan over the first kRadix threads. All threads of the block must call it.
template <class T>
__device__ T compute_exclusive_sum(T value) {
  __shared__ T warp_sums[kRadix / kWarpSize];
  const int lane = threadIdx.x % kWarpSize, warp = threadIdx.x / kWarpSize;
  T sum = value;
  if (threadIdx.x < kRadix) {
#pragma unroll
    for (int offset = 1; offset < kWarpSize; offset *= 2) {
      const T addend = __shfl_up_sync(kAllLanes, sum, offset);
      if (lane >= offset) sum += addend;
    }
    if (lane == kWarpSize - 1) warp_sums[warp] = sum;
  }
  __syncthreads();
#pragma unroll
  for (int i = 0; i < kRadix / kWarpSize - 1; ++i) sum += i < warp ? warp_sums[i] : 0;
  return sum - value;
}

template <int kBlockSize, int kItemsPerThread>
class DigitTile {
 public:
  static constexpr int kThreadCount = kBlockSize, kKeyCount = kThreadCount * kItemsPerThread,
                       kWarpCount = kThreadCount / kWarpSize;

  struct SharedStorage {
    Key keys[kKeyCount];
    // Each warp's digit counts, which scatter_keys() replaces with offsets into `keys`.
    alignas(4) uint16_t warp_counts[kWarpCount][kRadix];
  };

  __device__ explicit DigitTile(SharedStorage& shared) : shared_(shared) {}

  // Loads and encodes keys in a warp-striped arrangement. A partial tile is padded with kMaxKey,
  // which a stable sort leaves at the end.
  template <class Codec>
  __device__ void load_keys(const Key* source, int key_count, Codec codec) {
    const int first_index = warp_ * kWarpSize * kItemsPerThread + lane_;
#pragma unroll
    for (int i = 0; i < kItemsPerThread; ++i) {
      keys_[i] = first_index + i * kWarpSize < key_count
                     ? codec.encode_key(source[first_index + i * kWarpSize])
                     : kMaxKey;
    }
  }

  // Ranks each key among its warp's keys of the same digit. Returns the tile's count of digit d in
  // thread d.
  __device__ unsigned rank_keys(int pass) {
    uint16_t* counts = shared_.warp_counts[warp_];
#pragma unroll
    for (int i = 0; i < kRadix / 2; i += kWarpSize)
      reinterpret_cast<uint32_t*>(counts)[i + lane_] = 0;
    const unsigned lower_lanes = (1u << lane_) - 1;
#pragma unroll
    for (int i = 0; i < kItemsPerThread; ++i) {
      const unsigned digit = extract_digit(keys_[i], pass), matching_lanes = match_digit(digit);
      __syncwarp();
      ranks_[i] = counts[digit] + __popc(matching_lanes & lower_lanes);
      __syncwarp();
      // The highest matching lane updates the count.
      if (matching_lanes >> lane_ == 1) counts[digit] = ranks_[i] + 1;
    }
    __syncthreads();
    unsigned digit_count = 0;
    if (threadIdx.x < kRadix) {
#pragma unroll
      for (const auto& warp_counts : shared_.warp_counts) digit_count += warp_counts[threadIdx.x];
    }
    return digit_count;
  }

  // Writes the keys to shared memory in digit order. Takes the result of rank_keys(), and returns
  // the offset of digit d within the tile in thread d.
  __device__ unsigned scatter_keys(int pass, unsigned digit_count) {
    const unsigned digit_offset = compute_exclusive_sum(digit_count);
    if (threadIdx.x < kRadix) {
      unsigned warp_offset = digit_offset;
#pragma unroll
      for (auto& warp_counts : shared_.warp_counts) {
        const unsigned count = warp_counts[threadIdx.x];
        warp_counts[threadIdx.x] = warp_offset;
        warp_offset += count;
      }
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < kItemsPerThread; ++i)
      shared_.keys[shared_.warp_counts[warp_][extract_digit(keys_[i], pass)] + ranks_[i]] =
          keys_[i];
    return digit_offset;
  }

 private:
  SharedStorage& shared_;
  const int warp_ = threadIdx.x / kWarpSize, lane_ = threadIdx.x % kWarpSize;
  Key keys_[kItemsPerThread];
  unsigned ranks_[kItemsPerThread];
};

}  // namespace ladder::sort
