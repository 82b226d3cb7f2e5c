// A counter-based random number generator, so that any number of threads generates the same input.
#pragma once

#include <cstdint>

namespace ladder {

class Random {
 public:
  // Different streams of one seed are independent.
  Random(uint64_t seed, uint64_t stream) : state_(mix_bits(mix_bits(seed) + stream)) {}

  // SplitMix64's output number `index`.
  uint64_t get_bits(uint64_t index) const { return mix_bits(state_ + index * 0x9e3779b97f4a7c15); }

  // In [0, limit).
  int64_t get_integer(int64_t limit, uint64_t index) const {
    return static_cast<int64_t>(get_bits(index) % static_cast<uint64_t>(limit));
  }

  // In [0, 1).
  double get_fraction(uint64_t index) const { return double(get_bits(index) >> 11) * 0x1p-53; }

 private:
  static uint64_t mix_bits(uint64_t x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return x ^ (x >> 31);
  }

  uint64_t state_;
};

}  // namespace ladder
