// Inputs and the reference for the tests of the sort plans.
#pragma once

#include <algorithm>
#include <cstdint>
#include <random>
#include <vector>

#include "kernels/sort/shape.h"

namespace sort_test {

using ladder::sort::KeyType;
using Keys = std::vector<uint32_t>;

constexpr KeyType kKeyTypes[] = {KeyType::kUint32, KeyType::kInt32, KeyType::kFloat32};

// As float32, each with both signs: zero, a subnormal, the largest finite value, infinity, and
// signaling and quiet NaNs. As integers they include 0, -1, INT_MIN and INT_MAX.
constexpr uint32_t kSpecialKeys[] = {0x00000000, 0x80000000, 0x00000001, 0x80000001, 0x7f7fffff,
                                     0xff7fffff, 0x7f800000, 0xff800000, 0x7f800001, 0xff800001,
                                     0x7fc00000, 0xffc00000, 0x7fffffff, 0xffffffff};

// Uniformly random keys, of which about one in eight is from kSpecialKeys.
inline Keys generate_mixed_keys(size_t key_count, std::mt19937& random) {
  Keys keys(key_count);
  for (uint32_t& key : keys)
    key = uint32_t(random() % 8 ? random() : kSpecialKeys[random() % std::size(kSpecialKeys)]);
  return keys;
}

// Independent of the library's bit transform. Floats are compared as sign and magnitude, which is
// IEEE 754's total order.
inline Keys sort_with_reference(Keys keys, KeyType key_type) {
  const auto is_less = [=](uint32_t a, uint32_t b) {
    if (key_type == KeyType::kUint32) return a < b;
    if (key_type == KeyType::kInt32) return int32_t(a) < int32_t(b);
    if (a >> 31 != b >> 31) return a >> 31 == 1;
    return a >> 31 ? a > b : a < b;
  };
  std::sort(keys.data(), keys.data() + keys.size(), is_less);
  return keys;
}

// Returns `keys` between guard elements, `offset` before and 32 after.
inline Keys add_guards(const Keys& keys, size_t offset) {
  Keys guarded_keys(offset + keys.size() + 32, 0xdeadbeef);
  std::copy(keys.begin(), keys.end(), guarded_keys.data() + offset);
  return guarded_keys;
}

}  // namespace sort_test
