// Views of the matrices of a product, and the scaling of its result.
#pragma once

#include <cstdint>

#include "kernels/gemm/shape.h"
#include "kernels/support/rounding.h"

namespace ladder::gemm {

// A row-major matrix as it is stored, with rows that start `leading_dimension` elements apart.
template <class T>
struct Matrix {
  T* data;
  int rows, cols, leading_dimension;

  LADDER_HOST_DEVICE T* get_element_pointer(int row, int col) const {
    return data + int64_t{row} * leading_dimension + col;
  }

  // Whether every row consists of aligned 16-byte vectors.
  LADDER_HOST_DEVICE bool is_vectorizable() const {
    return (reinterpret_cast<uintptr_t>(data) | (leading_dimension | cols) * sizeof(T)) % 16 == 0;
  }
};

template <class T>
struct Operands {
  Matrix<const T> a, b;
  Matrix<float> c;
};

template <class T>
Operands<T> make_operands(const Shape& shape, const TypedArguments<T>& arguments) {
  const auto [m, n, k, transpose_a, transpose_b] = shape;
  return {{arguments.a, transpose_a ? k : m, transpose_a ? m : k, int(arguments.lda)},
          {arguments.b, transpose_b ? n : k, transpose_b ? k : n, int(arguments.ldb)},
          {arguments.c, m, n, int(arguments.ldc)}};
}

// The epilogue's operation, which turns an element of op(A) op(B) into the new element of C.
struct LinearCombination {
  float alpha = 1, beta = 0;

  bool is_identity() const { return alpha == 1 && beta == 0; }

  // Reads `*c` only if beta is not 0 and the element is in bounds.
  LADDER_HOST_DEVICE float operator()(float product, const float* c,
                                      bool is_in_bounds = true) const {
    return beta != 0 && is_in_bounds ? alpha * product + beta * *c : alpha * product;
  }
};

// Calls function.operator()<transpose_a, transpose_b>(), to select a kernel at run time.
template <class Function>
auto dispatch_transposes(const Shape& shape, Function function) {
  if (shape.transpose_a) {
    return shape.transpose_b ? function.template operator()<true, true>()
                             : function.template operator()<true, false>();
  }
  return shape.transpose_b ? function.template operator()<false, true>()
                           : function.template operator()<false, false>();
}

}  // namespace ladder::gemm
