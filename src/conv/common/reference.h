// Verifies a version's output against the convolution in double precision.
#pragma once

#include <cstdint>

#include "harness/problem.h"
#include "kernels/conv/shape.h"

namespace conv {

// Compares every element if the convolution has at most `max_product_count` products, and
// otherwise a sample that `seed` selects. The arrays are in host memory.
ladder::VerificationResult verify_convolution(const ladder::conv::Shape& shape,
                                              const ladder::conv::Arguments& arrays, uint64_t seed,
                                              ladder::InputKind kind,
                                              double max_product_count = 1.5e9);

}  // namespace conv
