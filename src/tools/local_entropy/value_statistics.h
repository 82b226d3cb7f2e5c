// The statistics of an image's values from which the bins are selected.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace local_entropy {

class ValueStatistics {
 public:
  // The values must be finite.
  void add_values(std::span<const double> values);

  bool is_empty() const { return min_ > max_; }
  bool has_fractions() const { return has_fractions_; }
  double get_min() const { return min_; }
  double get_max() const { return max_; }

  // The minimum or maximum, if it is an outlier that leaves nearly all other values within the
  // width of one of `bin_count` bins. Such a value is usually undeclared nodata.
  std::optional<double> find_collapsing_outlier(int bin_count) const;

 private:
  void add_extreme(double value);
  void add_to_sample(std::span<const double> values);

  // second_min_ and second_max_ are the second smallest and second largest distinct values.
  double min_ = HUGE_VAL, second_min_ = HUGE_VAL, max_ = -HUGE_VAL, second_max_ = -HUGE_VAL;
  bool has_fractions_ = false;
  std::vector<double> sample_;
  size_t sample_stride_ = 1, next_sample_index_ = 0;
};

}  // namespace local_entropy
