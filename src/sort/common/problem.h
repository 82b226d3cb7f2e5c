// Sorting n uint32 keys into ascending order.
#pragma once

#include <cstdint>

#include "harness/version.h"

namespace sort {

using Key = uint32_t;
constexpr Key kLargestKey = UINT32_MAX;

// A version's arguments. The arrays are in the memory of the device that it runs on. The input is
// read-only, so every timed run starts from the same order.
struct Job {
  explicit Job(const ladder::Context& context);
  static const ladder::Problem& problem();

  int64_t n;
  const Key* in;
  Key* out;
};

}  // namespace sort
