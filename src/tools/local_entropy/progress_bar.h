// A progress bar that is also the cancellation point of a long job.
#pragma once

#include <chrono>

#include "io/stop_signals.h"

namespace local_entropy {

// Draws on stderr if that is a terminal, after the first second. During its lifetime, a termination
// signal makes update_progress() throw, so that destructors remove the temporary files.
class ProgressBar {
 public:
  ProgressBar(const char* label, double total_work);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void update_progress(double completed_work);

 private:
  io::SignalDeferralGuard signal_guard_;
  const char* label_;
  double total_work_, next_draw_seconds_ = 1;
  std::chrono::steady_clock::time_point start_time_ = std::chrono::steady_clock::now();
  bool is_drawn_ = false;
};

}  // namespace local_entropy
