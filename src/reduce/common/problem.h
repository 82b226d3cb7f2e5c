// The sum of n float32 values.
#pragma once

#include <cstdint>

#include "harness/version.h"

namespace reduce {

// A version's arguments. The arrays are in the memory of the device that it runs on.
struct Job {
  explicit Job(const ladder::Context& context);
  static const ladder::Problem& problem();

  int64_t n;
  const float* in;
  float* out;
  ladder::Block block;
};

// A reduction tree halves its active threads at each level, so its block size is a power of two.
inline ladder::Setting tree_block_setting() {
  return ladder::choice("block", "threads in a block", {"256", "32", "64", "128", "512", "1024"});
}

}  // namespace reduce
