// The definition of local entropy in double precision, and the verification against it.
#pragma once

#include <cstdint>

#include "harness/problem.h"

namespace entropy {

constexpr double kTolerance = 5e-6;

double compute_reference(const uint8_t* input, int64_t rows, int64_t cols, int64_t row,
                         int64_t col);

// `seed` selects the sample of an array that is too large to compare in full.
ladder::VerificationResult verify_entropy(const uint8_t* input, const float* output, int64_t rows,
                                          int64_t cols, uint64_t seed);

}  // namespace entropy
