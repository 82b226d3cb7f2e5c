// Sorting 32-bit keys into ascending order.
#pragma once

#include <compare>
#include <cstdint>

namespace ladder::sort {

// Floats are sorted in IEEE 754 total order: -NaN < -infinity < -0 < +0 < +infinity < +NaN.
enum class KeyType { kUint32, kInt32, kFloat32 };

struct Shape {
  int64_t key_count;  // at least 1
  KeyType key_type;

  auto operator<=>(const Shape&) const = default;
};

// The arrays are 4-byte aligned, and either identical or disjoint.
struct Arguments {
  const void* input;
  void* output;
};

}  // namespace ladder::sort
