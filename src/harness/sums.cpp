#include "harness/sums.h"

#include <bit>

namespace ladder {

void SumErrors::merge_with(const SumErrors& other) {
  max_bound_ratio_.update_with(other.max_bound_ratio_);
  first_inexact_index_ = std::min(first_inexact_index_, other.first_inexact_index_);
  squared_errors_ += other.squared_errors_;
  squared_values_ += other.squared_values_;
  squared_magnitudes_ += other.squared_magnitudes_;
  squared_bounds_ += other.squared_bounds_;
}

VerificationResult SumErrors::verify_errors(
    InputKind kind, double relative_tolerance,
    const std::function<std::string(int64_t)>& format_mismatch) const {
  const auto get_relative_norm = [&](double squares) {
    return squares == 0 ? 0 : std::sqrt(squares / squared_values_);
  };
  // In a small output, the sums can be small through cancellation while their errors are not.
  const double cancellation_factor =
      std::max(1.0, get_relative_norm(squared_magnitudes_ / term_count_));
  const double tolerance = kind == InputKind::kRegenerated ? 0
                           : kind == InputKind::kGenerated
                               ? cancellation_factor * relative_tolerance
                               : get_relative_norm(squared_bounds_);
  VerificationResult result{get_relative_norm(squared_errors_), tolerance};
  if (max_bound_ratio_.error > 0) {
    result.error_message = format_mismatch(max_bound_ratio_.index);
  } else if (kind == InputKind::kRegenerated && first_inexact_index_ != INT64_MAX) {
    result.error_message = format_mismatch(first_inexact_index_);
  } else if (result.error > result.tolerance) {
    result.error_message = "the result is less precise than float32 sums should be";
  }
  return result;
}

int64_t find_unwritten(const float* values, int64_t count,
                       const std::function<bool()>& are_inputs_finite) {
  const int64_t first_nan_index =
      find_invalid(values, count, [](float value) { return value == value; });
  if (first_nan_index < 0 || are_inputs_finite()) return first_nan_index;
  return find_invalid(values, count,
                      [](float value) { return std::bit_cast<uint32_t>(value) != UINT32_MAX; });
}

}  // namespace ladder
