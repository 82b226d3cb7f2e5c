// The product in double precision, and the verification of a version's C against it.
#pragma once

#include <cstdint>

#include "gemm/common/operand.h"
#include "harness/sums.h"

namespace gemm {

// Operand is float, Float16 or Bfloat16.
template <class Operand>
struct Product {
  int64_t m, n, k;
  const Operand *a, *b;
  const float* c;

  ladder::Sum compute_reference(int64_t row, int64_t col) const;

  // Each element must be within the worst case of float32 rounding. On generated inputs, whose
  // rounding errors mostly cancel, the relative error of all of C must be far smaller than that.
  ladder::VerificationResult verify_rounded(uint64_t seed, ladder::InputKind kind) const;

  // For small integers: every element must be exact.
  ladder::VerificationResult verify_exact(uint64_t seed) const;
};

}  // namespace gemm
