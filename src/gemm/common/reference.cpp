#include "gemm/common/reference.h"

#include <algorithm>
#include <type_traits>
#include <vector>

#include "harness/comparison.h"

namespace gemm {
namespace {

constexpr double kMaxComparedTerms = 3e8;
constexpr int64_t kSampleSize = 4096;
constexpr uint64_t kFreivaldsStream = 100;

}  // namespace

template <class Operand>
ladder::Sum Product<Operand>::compute_reference(int64_t row, int64_t col) const {
  ladder::Sum dot;
  for (int64_t i = 0; i < k; ++i) {
    const double term = double(float(a[row * k + i])) * float(b[i * n + col]);
    dot.value += term;
    dot.magnitude += std::abs(term);
  }
  return dot;
}

template <class Operand>
ladder::VerificationResult Product<Operand>::verify_rounded(uint64_t seed,
                                                            ladder::InputKind kind) const {
  const auto term_count = double(k);
  const ladder::ComparisonIndices indices =
      double(m * n) * term_count <= kMaxComparedTerms
          ? ladder::ComparisonIndices(m, n)
          : ladder::ComparisonIndices(m, n, 1, kSampleSize, seed);
  ladder::SumErrors errors(term_count);
#pragma omp parallel for reduction(merge : errors)
  for (int64_t j = 0; j < indices.size(); ++j) {
    const int64_t i = indices[j];
    errors.add_element(c[i], compute_reference(i / n, i % n), i);
  }
  const int64_t unwritten_index = ladder::find_unwritten(c, m * n, [&] {
    return ladder::are_all_finite(a, m * k) && ladder::are_all_finite(b, k * n);
  });
  if (unwritten_index >= 0) errors.add_unwritten(unwritten_index);

  // Tensor cores truncate, which biases the error, so the 16-bit formats get a linear term.
  const double truncation_bias =
      std::is_same_v<Operand, float> ? 0 : ladder::kRoundoff * term_count / 8;
  ladder::VerificationResult result = errors.verify_errors(
      kind, ladder::get_typical_error(term_count) + truncation_bias, [&](int64_t i) {
        return indices.format_mismatch(i, c[i], compute_reference(i / n, i % n).value);
      });
  result.note = indices.format_note();
  return result;
}

// Freivalds' test: C x = A (B x) for a random x, in integers modulo 2^64. It reads each matrix
// once, instead of computing a product, and one wrong element always changes its row of C x.
template <class Operand>
ladder::VerificationResult Product<Operand>::verify_exact(uint64_t seed) const {
  const ladder::Random random(seed, kFreivaldsStream);
  const auto get_x = [&](int64_t j) { return random.get_bits(j) | 1; };
  const auto compute_dot = [](const auto* row, int64_t count, auto get_element) {
    uint64_t sum = 0;
    for (int64_t j = 0; j < count; ++j) sum += uint64_t(int32_t(float(row[j]))) * get_element(j);
    return sum;
  };
  const auto is_integer = [](float v) { return (std::abs(v) < 0x1p30f) & (v == std::rint(v)); };

  const int64_t first_invalid_index = ladder::find_invalid(c, m * n, is_integer);
  int64_t wrong_row = first_invalid_index < 0 ? m : first_invalid_index / n;
  if (first_invalid_index < 0) {
    std::vector<uint64_t> bx(k);
#pragma omp parallel for
    for (int64_t i = 0; i < k; ++i) bx[i] = compute_dot(b + i * n, n, get_x);
#pragma omp parallel for reduction(min : wrong_row)
    for (int64_t row = 0; row < m; ++row) {
      if (compute_dot(c + row * n, n, get_x) !=
          compute_dot(a + row * k, k, [&](int64_t i) { return bx[i]; })) {
        wrong_row = std::min(wrong_row, row);
      }
    }
  }
  if (wrong_row == m) return {};

  int64_t col = 0;
  while (col < n - 1 && c[wrong_row * n + col] == compute_reference(wrong_row, col).value) ++col;
  const double actual = c[wrong_row * n + col], expected = compute_reference(wrong_row, col).value;
  return {std::abs(actual - expected), 0,
          ladder::ComparisonIndices(m, n).format_mismatch(wrong_row * n + col, actual, expected),
          ""};
}

template struct Product<float>;
template struct Product<Float16>;
template struct Product<Bfloat16>;

}  // namespace gemm
