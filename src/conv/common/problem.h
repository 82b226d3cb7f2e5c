// 2D convolution of float32 arrays. kernels/conv/shape.h defines it, and the layout of the arrays.
#pragma once

#include <string>
#include <vector>

#include "harness/version.h"
#include "kernels/conv/shape.h"

namespace conv {

using ladder::conv::Shape;

// The 2D block sizes that a sweep tries.
inline const std::vector<std::string> kTileBlocks = {"8x8", "16x16", "32x8", "32x32", "256x1"};

// The parameters of a version. The arrays are in the memory of the device that it runs on.
struct Job {
  explicit Job(const ladder::Context& context);
  static const ladder::Problem& problem();

  ladder::conv::Arguments get_arguments() const { return {in, weights, out}; }

  Shape shape;
  const float *in, *weights;
  float* out;
  ladder::Block block;
  ladder::Params settings;
};

}  // namespace conv
