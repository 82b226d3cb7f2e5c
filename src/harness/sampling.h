// Repeats a measurement until its median is stable, and computes its quartiles.
#pragma once

#include <functional>

namespace ladder {

struct Timing {
  double median = 0, p25 = 0, p75 = 0;  // milliseconds
  int sample_count = 0;

  // The report applies the same limit: MAX_SPREAD in scripts/ladder/family.py.
  bool is_noisy() const {
    constexpr double kMaxSpread = 0.1;
    return (p75 - p25) / 2 > kMaxSpread * median;
  }
};

// Calls `measure_ms` to warm up, then until the median is stable or `seconds` are spent. It takes
// up to five times that long to get three samples, and always gets one.
Timing sample_timing(const std::function<double()>& measure_ms, double seconds);

}  // namespace ladder
