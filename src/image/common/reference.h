// The definition of local entropy in double precision, and the verification against it.
#pragma once

#include <cstdint>

#include "harness/problem.h"

namespace image {

// Pixel is uint8_t or uint16_t. `seed` selects the sample of an image that would take too long to
// compare in full.
template <class Pixel>
ladder::VerificationResult verify_entropy(const Pixel* input, const float* output, int64_t rows,
                                          int64_t cols, int window_size, uint64_t seed);

}  // namespace image
