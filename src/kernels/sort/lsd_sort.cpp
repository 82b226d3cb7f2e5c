#include "kernels/sort/lsd_sort.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace ladder::sort {
namespace {

// Up to this size, scanning the histograms takes longer than comparing all pairs of keys.
constexpr size_t kMaxRankSortKeyCount = 128;

// Sorts by counting the smaller keys, in vectorized loops with no data-dependent branch. Pads
// `keys` to a multiple of kVectorSize.
void run_rank_sort(Key* keys, size_t key_count, Key* destination) {
  constexpr size_t kVectorSize = 16;
  uint8_t duplicate_counts[kMaxRankSortKeyCount] = {};
  std::fill_n(keys + key_count, kVectorSize, kMaxKey);
  for (size_t first = 0; first < key_count; first += kVectorSize) {
    uint32_t ranks[kVectorSize] = {};
    for (size_t j = 0; j < key_count; ++j) {
#pragma omp simd
      for (size_t i = 0; i < kVectorSize; ++i) ranks[i] += keys[j] < keys[first + i];
    }
    for (size_t i = 0; i < std::min(kVectorSize, key_count - first); ++i)
      destination[ranks[i] + duplicate_counts[ranks[i]]++] = keys[first + i];
  }
}

// Sorts the keys in scratch.buffers[0], and returns the buffer that holds the result.
template <int kPasses>
const Key* run_lsd_passes(size_t key_count, int digit_bits, LsdScratch& scratch) {
  const Key radix = Key{1} << digit_bits, digit_mask = radix - 1;
  Key *source = scratch.buffers[0], *destination = scratch.buffers[1];
  for (int pass = 0; pass < kPasses; ++pass) std::fill_n(scratch.histograms[pass], radix, 0);
#pragma GCC unroll 4
  for (size_t i = 0; i < key_count; ++i) {
    const Key key = source[i];
    for (int pass = 0; pass < kPasses; ++pass)
      ++scratch.histograms[pass][key >> pass * digit_bits & digit_mask];
  }
  for (int pass = 0; pass < kPasses; ++pass) {
    const int shift = pass * digit_bits;
    uint32_t* offsets = scratch.histograms[pass];
    if (offsets[source[0] >> shift & digit_mask] == key_count) continue;  // a constant digit
    std::exclusive_scan(offsets, offsets + radix, offsets, uint32_t{0});
#pragma GCC unroll 4
    for (size_t i = 0; i < key_count; ++i) {
      const Key key = source[i];
      destination[offsets[key >> shift & digit_mask]++] = key;
    }
    std::swap(source, destination);
  }
  return source;
}

}  // namespace

// The copies into and out of the scratch buffers are vectorized and sequential, so the passes need
// no transform, and their scattered stores hit the cache.
void run_lsd_sort(std::span<const Key> keys, Key* output, KeyCodec codec, Key min_key, int key_bits,
                  LsdScratch& scratch) {
  const size_t key_count = keys.size();
  Key* buffer = scratch.buffers[0];
  std::ranges::transform(keys, buffer, [=](Key key) { return codec.encode_key(key) - min_key; });
  const Key* sorted_keys = scratch.buffers[1];
  if (key_count <= kMaxRankSortKeyCount) {
    run_rank_sort(buffer, key_count, scratch.buffers[1]);
  } else {
    constexpr decltype(&run_lsd_passes<1>) kSortFunctions[kMaxLsdPassCount] = {
        run_lsd_passes<1>, run_lsd_passes<2>, run_lsd_passes<3>, run_lsd_passes<4>};
    const int pass_count = select_lsd_pass_count(int64_t(key_count), key_bits);
    sorted_keys =
        kSortFunctions[pass_count - 1](key_count, int(ceil_div(key_bits, pass_count)), scratch);
  }
  std::transform(sorted_keys, sorted_keys + key_count, output,
                 [=](Key key) { return codec.decode_key(key + min_key); });
}

}  // namespace ladder::sort
