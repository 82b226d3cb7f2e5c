// The problem that the GEMM plans solve: C = alpha op(A) op(B) + beta C, with row-major matrices.
#pragma once

#include <compare>
#include <cstdint>

namespace ladder::gemm {

// op(A) is m x k, op(B) is k x n, and C is m x n. With transpose_a, A is stored as k x m, and with
// transpose_b, B is stored as n x k.
struct Shape {
  int m, n, k;
  bool transpose_a = false, transpose_b = false;

  auto operator<=>(const Shape&) const = default;
};

// A leading dimension is the distance between two stored rows, in elements. If beta is 0, C is not
// read.
template <class Operand>
struct TypedArguments {
  const Operand* a;
  int64_t lda;
  const Operand* b;
  int64_t ldb;
  float* c;
  int64_t ldc;
  float alpha = 1, beta = 0;
};

using Arguments = TypedArguments<float>;

}  // namespace ladder::gemm
