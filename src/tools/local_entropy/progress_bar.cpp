#include "tools/local_entropy/progress_bar.h"

#include <unistd.h>

#include <cstdio>
#include <stdexcept>
#include <string>

namespace local_entropy {

ProgressBar::ProgressBar(const char* label, double total_work)
    : label_(label), total_work_(total_work) {}

ProgressBar::~ProgressBar() {
  if (is_drawn_) std::fputs("\r\033[K", stderr);
}

void ProgressBar::update_progress(double completed_work) {
  if (io::SignalDeferralGuard::is_stop_requested())
    throw std::runtime_error("interrupted; nothing was written");
  constexpr int kBarWidth = 40;
  const double elapsed_seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start_time_).count();
  if (elapsed_seconds < next_draw_seconds_ || !isatty(STDERR_FILENO)) return;
  const double fraction = completed_work / total_work_;
  std::fprintf(stderr, "\r%s [%-*s] %3.0f%%, %.0f s left\033[K", label_, kBarWidth,
               std::string(size_t(fraction * kBarWidth), '#').c_str(), 100 * fraction,
               elapsed_seconds * (1 - fraction) / fraction);
  next_draw_seconds_ = elapsed_seconds + 0.2;
  is_drawn_ = true;
}

}  // namespace local_entropy
