// The comparison of a 2D output with its reference: which elements to compare, and the largest error.
#pragma once

#include <cmath>
#include <cstdint>
#include <string>

#include "harness/problem.h"
#include "harness/random.h"

namespace ladder {

// A list of row-major indices: all of them, or the borders and a seeded sample.
class ComparisonIndices {
 public:
  ComparisonIndices(int64_t rows, int64_t cols) : ComparisonIndices(rows, cols, rows, 0, 0) {}
  // The `margin` rows and columns along each border, then `sample_count` random indices.
  ComparisonIndices(int64_t rows, int64_t cols, int64_t margin, int64_t sample_count,
                    uint64_t seed);

  int64_t get_total_count() const { return rows_ * cols_; }
  bool is_sample() const { return size_ < get_total_count(); }
  int64_t size() const { return size_; }
  int64_t operator[](int64_t position) const {
    return is_sample() ? get_sampled_index(position) : position;
  }

  // States that only a sample was compared; empty if all elements were.
  std::string format_note() const;
  std::string format_mismatch(int64_t index, double actual, double expected) const;

 private:
  int64_t get_sampled_index(int64_t position) const;

  int64_t rows_, cols_, margin_, size_;
  Random random_;
};

struct MaxError {
  double error = 0;
  int64_t index = 0;

  // NaN counts as infinite. Of equal errors the lowest index is kept, whichever thread found it.
  void update_with(MaxError other) {
    if (std::isnan(other.error)) other.error = INFINITY;
    if (other.error > error || (other.error == error && other.index < index)) *this = other;
  }
};

#pragma omp declare reduction(max_error:MaxError : omp_out.update_with(omp_in))

// The index of the first value that fails `is_valid`, or -1. It is fast if there is none.
template <class Predicate>
int64_t find_invalid(const float* values, int64_t count, Predicate is_valid) {
  int has_invalid = 0;
#pragma omp parallel for simd reduction(| : has_invalid)
  for (int64_t i = 0; i < count; ++i) has_invalid |= !is_valid(values[i]);
  for (int64_t i = 0; has_invalid && i < count; ++i) {
    if (!is_valid(values[i])) return i;
  }
  return -1;
}

// Verifies an output whose values lie between 0 and `max_value`. Each element in `indices` must be
// within `tolerance` of compute_expected(index), and exactly 0 where that is 0. All others must be
// in range, which the poison is not. Each thread calls its own copy of `compute_expected`.
template <class ComputeExpected>
VerificationResult compare_bounded(const ComparisonIndices& indices, const float* output,
                                   double max_value, double tolerance,
                                   ComputeExpected compute_expected) {
  MaxError max_error;
#pragma omp parallel for firstprivate(compute_expected) reduction(max_error : max_error)
  for (int64_t position = 0; position < indices.size(); ++position) {
    const int64_t i = indices[position];
    const double expected = compute_expected(i);
    const bool is_inexact_zero = expected == 0 && (output[i] != 0 || std::signbit(output[i]));
    max_error.update_with({is_inexact_zero ? INFINITY : std::abs(output[i] - expected), i});
  }
  if (indices.is_sample()) {
    const auto is_in_range = [upper_bound = float(max_value + tolerance)](float value) {
      return (value >= 0) & (value <= upper_bound);
    };
    const int64_t i = find_invalid(output, indices.get_total_count(), is_in_range);
    if (i >= 0) max_error = {INFINITY, i};
  }
  VerificationResult result{
      .error = max_error.error, .tolerance = tolerance, .note = indices.format_note()};
  if (max_error.error > tolerance) {
    result.error_message = indices.format_mismatch(max_error.index, output[max_error.index],
                                                   compute_expected(max_error.index));
  }
  return result;
}

}  // namespace ladder
