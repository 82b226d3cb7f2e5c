// A layer's parameters in host memory.
#pragma once

#include <cstddef>
#include <vector>

#include "kernels/snn/geometry.h"

namespace ladder::snn {

struct Layer : Geometry {
  std::vector<float> weights;  // [filter][term], as in PyTorch
  std::vector<float> biases;

  // The weights transposed to [term][filter], so that the weights of one input are contiguous. Each
  // row is padded with zeros to `leading_dimension` elements.
  std::vector<float> by_term(int leading_dimension) const {
    std::vector<float> transposed(size_t(terms()) * leading_dimension);
    for (int i = 0; i < filters * terms(); ++i)
      transposed[i % terms() * leading_dimension + i / terms()] = weights[i];
    return transposed;
  }
};

}  // namespace ladder::snn
