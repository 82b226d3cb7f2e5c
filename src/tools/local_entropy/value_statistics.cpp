#include "tools/local_entropy/value_statistics.h"

#include <algorithm>

namespace local_entropy {
namespace {

// Whether an interval of `width` contains 95% of `sorted_values`, which has at least two elements.
bool is_concentrated(const std::vector<double>& sorted_values, double width) {
  const size_t span = sorted_values.size() - 1 - sorted_values.size() / 20;
  for (size_t first = 0; first + span < sorted_values.size(); ++first) {
    if (sorted_values[first + span] - sorted_values[first] < width) return true;
  }
  return false;
}

}  // namespace

void ValueStatistics::add_values(std::span<const double> values) {
  for (const double value : values) {
    if (value < second_min_ || value > second_max_) add_extreme(value);
  }
  has_fractions_ = has_fractions_ || std::ranges::any_of(values, [](double value) {
                     return value != std::rint(value);
                   });
  add_to_sample(values);
}

void ValueStatistics::add_extreme(double value) {
  if (value != min_) second_min_ = std::min(second_min_, std::max(value, min_));
  if (value != max_) second_max_ = std::max(second_max_, std::min(value, max_));
  min_ = std::min(min_, value);
  max_ = std::max(max_, value);
}

// A full sample is halved. The stride stays odd, to avoid aliasing with a power-of-two image width.
void ValueStatistics::add_to_sample(std::span<const double> values) {
  constexpr size_t kMaxSampleSize = 1 << 16;
  for (; next_sample_index_ < values.size(); next_sample_index_ += sample_stride_) {
    sample_.push_back(values[next_sample_index_]);
    if (sample_.size() < kMaxSampleSize) continue;
    for (size_t i = 0; i < kMaxSampleSize / 2; ++i) sample_[i] = sample_[2 * i];
    sample_.resize(kMaxSampleSize / 2);
    sample_stride_ = 2 * sample_stride_ + 1;
  }
  next_sample_index_ -= values.size();
}

std::optional<double> ValueStatistics::find_collapsing_outlier(int bin_count) const {
  // Halving each value keeps the differences finite.
  const double half_range = max_ / 2 - min_ / 2;
  const double low_gap = second_min_ / 2 - min_ / 2, high_gap = max_ / 2 - second_max_ / 2;
  if (min_ == max_ || std::max(low_gap, high_gap) < half_range / 4) return {};
  const double outlier = low_gap >= high_gap ? min_ : max_, bin_width = half_range / bin_count * 2;

  // Equal values lose no information by sharing a bin, so the distinct values must be concentrated
  // too.
  std::vector<double> values = sample_;
  std::erase(values, outlier);
  std::ranges::sort(values);
  std::vector<double> distinct_values = values;
  distinct_values.erase(std::ranges::unique(distinct_values).begin(), distinct_values.end());
  if (distinct_values.size() < 2 || !is_concentrated(values, bin_width) ||
      !is_concentrated(distinct_values, bin_width)) {
    return {};
  }
  return outlier;
}

}  // namespace local_entropy
