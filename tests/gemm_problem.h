// A seeded GEMM call with transposes, leading dimensions, unaligned pointers, alpha and beta.
#pragma once

#include <cmath>
#include <random>
#include <string>
#include <vector>

#include "kernels/gemm/shape.h"
#include "kernels/support/errors.h"

// A matrix of small integers within an array whose other elements are NaN.
struct PaddedMatrix {
  PaddedMatrix(int rows, int cols, bool is_aligned, std::mt19937& random)
      : offset(is_aligned ? 0 : int(random() % 4)),
        leading_dimension(cols + int(is_aligned ? -cols & 3 : random() % 6)),
        values(offset + size_t(rows) * leading_dimension, NAN) {
    for (int i = 0; i < rows * cols; ++i)
      values[get_index(i / cols, i % cols)] = float(int(random() % 9) - 4);
  }

  size_t get_index(int row, int col, bool is_transposed = false) const {
    return offset + (is_transposed ? size_t(col) * leading_dimension + row
                                   : size_t(row) * leading_dimension + col);
  }

  int offset, leading_dimension;
  std::vector<float> values;
};

class GemmProblem {
 public:
  // The low bits of `variant` select the transposes, and the others the alignment, alpha and beta.
  GemmProblem(int m, int n, int k, unsigned variant)
      : shape{m, n, k, (variant & 1) != 0, (variant & 2) != 0},
        random_(variant * 1000003 + m + n + k),
        is_aligned_(random_() % 2 == 0),
        alpha_(variant & 4 ? -0.5f : 1),
        beta_(variant & 8 ? float(1 + random_() % 2) : 0),
        a(shape.transpose_a ? k : m, shape.transpose_a ? m : k, is_aligned_, random_),
        b(shape.transpose_b ? n : k, shape.transpose_b ? k : n, is_aligned_, random_),
        c(m, n, is_aligned_, random_) {
    if (beta_ == 0) c.values.assign(c.values.size(), NAN);
  }

  // Puts a value that fp16 parts cannot represent into one row of op(A) and one column of op(B).
  void add_outliers() {
    a.values[a.get_index(int(random_() % shape.m), 0, shape.transpose_a)] = 0x1p-60f;
    b.values[b.get_index(0, int(random_() % shape.n), shape.transpose_b)] = 0x1p-60f;
  }

  // The pointers are those of copies of the three arrays.
  ladder::gemm::Arguments make_arguments(const float* a_values, const float* b_values,
                                         float* c_values) const {
    return {a_values + a.offset,
            a.leading_dimension,
            b_values + b.offset,
            b.leading_dimension,
            c_values + c.offset,
            c.leading_dimension,
            alpha_,
            beta_};
  }

  // Names the first wrong element of the array that holds C; empty if there is none.
  std::string find_error(const std::vector<float>& actual) const {
    std::vector<double> expected(c.values.begin(), c.values.end());
    for (int row = 0; row < shape.m; ++row) {
      for (int col = 0; col < shape.n; ++col) {
        double product = 0;
        for (int i = 0; i < shape.k; ++i)
          product += a.values[a.get_index(row, i, shape.transpose_a)] *
                     b.values[b.get_index(i, col, shape.transpose_b)];
        double& element = expected[c.get_index(row, col)];
        element = alpha_ * product + (beta_ == 0 ? 0 : beta_ * element);
      }
    }
    for (size_t i = 0; i < actual.size(); ++i) {
      if (std::isnan(expected[i]) ? std::isnan(actual[i])
                                  : std::abs(actual[i] - expected[i]) < 1e-12)
        continue;
      return ladder::format_text(
          "%dx%dx%d, transposes %d %d, alpha %g, beta %g: index %zu is %g, expected %g", shape.m,
          shape.n, shape.k, shape.transpose_a, shape.transpose_b, alpha_, beta_, i, actual[i],
          expected[i]);
    }
    return {};
  }

  static constexpr unsigned kVariantCount = 16;
  const ladder::gemm::Shape shape;

 private:
  std::mt19937 random_;
  bool is_aligned_;
  float alpha_, beta_;

 public:
  PaddedMatrix a, b, c;
};
