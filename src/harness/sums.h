// Inputs and verification for any problem whose outputs are float32 sums of products.
#pragma once

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstdint>

#include "harness/comparison.h"

namespace ladder {

constexpr double kRoundoff = 0x1p-24;

// An odd multiple of 2^-25 in (-1, 1), rounded to a float.
inline float make_uniform_value(uint64_t bits) {
  constexpr float kMaxValue = 1 - 0x1p-24f;
  return std::clamp(float(int32_t(bits) >> 6 | 1) * 0x1p-25f, -kMaxValue, kMaxValue);
}

// -4 to 4, except 0, so that every term matters and every sum is exact in any format and order.
inline float make_small_integer(uint64_t bits) {
  return float((int(bits & 3) + 1) * (int(bits >> 1 & 2) - 1));
}

// Uniform values test the precision, and integers expose any single wrong term. The inputs of
// `integer_kind` are integers, and the others are uniform.
template <class T>
void generate_factors(const Context& context, uint64_t seed, InputKind kind,
                      InputKind integer_kind = InputKind::kRegenerated) {
  for (size_t input_index = 0; input_index < context.inputs.size(); ++input_index) {
    const Random random(seed, 2 * uint64_t(kind) + input_index);
    T* values = context.inputs[input_index].on_host<T>();
    const auto count = int64_t(context.inputs[input_index].bytes / sizeof(T));
#pragma omp parallel for
    for (int64_t i = 0; i < count; ++i) {
      const uint64_t bits = random.get_bits(i);
      values[i] = T(kind == integer_kind ? make_small_integer(bits) : make_uniform_value(bits));
    }
  }
}

// One element of a reference.
struct Sum {
  double value = 0;
  double magnitude = 0;  // the sum of the terms' absolute values, which scales the rounding error
};

// The relative error allowed on uniform values: rounding errors add up as a random walk.
inline double get_typical_error(double term_count) { return 4 * kRoundoff * std::sqrt(term_count); }

// Accumulates the errors of many sums that have the same number of terms.
class SumErrors {
 public:
  explicit SumErrors(double term_count) : term_count_(term_count) {}
  SumErrors make_empty() const { return SumErrors(term_count_); }

  void add_element(float actual, const Sum& expected, int64_t index) {
    const auto rounded = float(expected.value);
    if (!std::isfinite(rounded) &&
        (actual == rounded || (std::isnan(actual) && std::isnan(rounded))))
      return;
    // The worst-case error if each operation rounds, truncates or underflows.
    const double bound = (term_count_ + 8) * (2 * kRoundoff * expected.magnitude + FLT_TRUE_MIN);
    const double error = std::abs(actual - expected.value);
    if (!(error < bound)) max_bound_ratio_.update_with({error / bound, index});
    if (error != 0 && first_inexact_index_ > index) first_inexact_index_ = index;
    squared_errors_ += error * error;
    squared_values_ += expected.value * expected.value;
    squared_magnitudes_ += expected.magnitude * expected.magnitude;
    squared_bounds_ += bound * bound;
  }

  void add_unwritten(int64_t index) { max_bound_ratio_ = {INFINITY, first_inexact_index_ = index}; }

  void merge_with(const SumErrors& other);

  // Each sum must be within the worst case of float32 rounding. On generated inputs, whose rounding
  // errors mostly cancel, the relative error of the entire output must be within
  // `relative_tolerance`. On regenerated inputs, every sum must be exact.
  VerificationResult verify_errors(
      InputKind kind, double relative_tolerance,
      const std::function<std::string(int64_t)>& format_mismatch) const;

 private:
  double term_count_;
  MaxError max_bound_ratio_;  // among the elements that exceed their bound
  int64_t first_inexact_index_ = INT64_MAX;
  double squared_errors_ = 0, squared_values_ = 0, squared_magnitudes_ = 0, squared_bounds_ = 0;
};

#pragma omp declare reduction(merge:SumErrors : omp_out.merge_with(omp_in)) \
    initializer(omp_priv = omp_orig.make_empty())

// The index of an element that still holds the poison, or -1. With finite inputs, any NaN counts.
int64_t find_unwritten(const float* values, int64_t count,
                       const std::function<bool()>& are_inputs_finite);

template <class T>
bool are_all_finite(const T* values, int64_t count) {
  return std::all_of(values, values + count, [](T value) { return std::isfinite(float(value)); });
}

}  // namespace ladder
