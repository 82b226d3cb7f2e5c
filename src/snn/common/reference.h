// The network in double precision.
#pragma once

#include <cstdint>
#include <vector>

#include "snn/common/network.h"

namespace snn {

struct ReferencePrediction {
  int class_index = 0;
  // A potential was close to the threshold, or the two largest outputs were close to each other, so
  // rounding errors may change the class.
  bool is_near_tie = false;
};

std::vector<ReferencePrediction> compute_reference(const Network& network, int step_count,
                                                   const uint8_t* images, int64_t image_count);

}  // namespace snn
