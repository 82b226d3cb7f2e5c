#include "harness/sampling.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "harness/cpu.h"

namespace ladder {
namespace {

constexpr double kWarmUpMs = 10;
constexpr double kMinSamplingMs = 20;
constexpr int kMinSamplesForQuartiles = 3, kMinSamplesForStability = 10, kMaxSamples = 1000;
constexpr double kMaxStandardError = 0.005;
constexpr double kMaxBudgetFactor = 5;

double compute_quantile(const std::vector<double>& sorted, double fraction) {
  const double position = fraction * double(sorted.size() - 1);
  const double lower = sorted[size_t(position)], upper = sorted[size_t(std::ceil(position))];
  return lower + (position - std::floor(position)) * (upper - lower);
}

// The standard error of a median is close to the interquartile range over the square root of the count.
bool is_stable(const Timing& timing) {
  return timing.sample_count >= kMinSamplesForStability &&
         (timing.p75 - timing.p25) / std::sqrt(timing.sample_count) <=
             kMaxStandardError * timing.median;
}

}  // namespace

Timing sample_timing(const std::function<double()>& measure_ms, double seconds) {
  const double budget_ms = 1000 * seconds;
  double sample_ms = 0, last_wall_ms = 0, elapsed_ms = 0;
  const auto take_sample = [&] {
    last_wall_ms = measure_wall_ms([&] { sample_ms = measure_ms(); });
    elapsed_ms += last_wall_ms;
  };

  // The run that ends the warm-up is the first sample, so a slow version loses no run to it.
  do {
    take_sample();
  } while (elapsed_ms < std::min(kWarmUpMs, budget_ms));

  for (std::vector<double> sorted;; take_sample()) {
    sorted.insert(std::upper_bound(sorted.begin(), sorted.end(), sample_ms), sample_ms);
    const Timing timing{compute_quantile(sorted, 0.5), compute_quantile(sorted, 0.25),
                        compute_quantile(sorted, 0.75), int(sorted.size())};
    const double budget_factor =
        timing.sample_count < kMinSamplesForQuartiles ? kMaxBudgetFactor : 1;
    if (elapsed_ms + last_wall_ms > budget_factor * budget_ms ||
        timing.sample_count == kMaxSamples ||
        (elapsed_ms >= kWarmUpMs + kMinSamplingMs && is_stable(timing))) {
      return timing;
    }
  }
}

}  // namespace ladder
