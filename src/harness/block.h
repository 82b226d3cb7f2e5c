// The shape of a thread block, and the --block setting.
#pragma once

#include <string>
#include <vector>

#include "harness/case.h"

namespace ladder {

struct Block {
  unsigned x = 1, y = 1, z = 1;

  unsigned threads() const { return x * y * z; }
#ifdef __CUDACC__
  operator dim3() const { return dim3(x, y, z); }
#endif
};

// The block that the settings name; 1x1x1 for a version without --block.
Block get_block(const Params& settings);

// Any block of up to 1024 threads with no more dimensions than `default_value`.
Setting make_block_setting(const std::string& default_value,
                           const std::vector<std::string>& swept_values);

// Square blocks with one of these sides, the first being the default. `16` means 16x16.
Setting square_block_setting(const Sizes& sides);

// The 1D blocks for a sweep to try.
inline const std::vector<std::string> kLineBlocks = {"32", "64", "128", "256", "512", "1024"};

}  // namespace ladder
