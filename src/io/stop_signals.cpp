#include "io/stop_signals.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <utility>

namespace io {
namespace {

constexpr int kMaxGuardCount = 32;
std::atomic<const char*> guarded_paths[kMaxGuardCount];
std::atomic<int> deferral_count;
std::atomic<bool> was_signal_received;

void replace_guarded_path(const char* old_path, const char* new_path) {
  for (auto& slot : guarded_paths) {
    const char* expected = old_path;
    if (slot.compare_exchange_strong(expected, new_path)) return;
  }
}

void handle_stop_signal(int signal) {
  was_signal_received = true;
  if (deferral_count > 0) return;
  for (const char* path : guarded_paths) {
    if (path) ::unlink(path);
  }
  std::signal(signal, SIG_DFL);
  sigset_t empty_mask;
  sigemptyset(&empty_mask);
  ::pthread_sigmask(SIG_SETMASK, &empty_mask, nullptr);
  std::raise(signal);
  ::_exit(128 + signal);  // PID 1 in a container ignores the default action
}

void install_signal_handlers() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction current_action{};
    ::sigaction(signal, nullptr, &current_action);
    if (current_action.sa_handler == SIG_DFL) std::signal(signal, handle_stop_signal);
  }
}

}  // namespace

UnlinkOnSignalGuard::UnlinkOnSignalGuard(std::string path) : path_(std::move(path)) {
  replace_guarded_path(nullptr, path_.c_str());
  install_signal_handlers();
}

UnlinkOnSignalGuard::~UnlinkOnSignalGuard() { replace_guarded_path(path_.c_str(), nullptr); }

SignalDeferralGuard::SignalDeferralGuard() {
  ++deferral_count;
  install_signal_handlers();
}

SignalDeferralGuard::~SignalDeferralGuard() { --deferral_count; }

bool SignalDeferralGuard::is_stop_requested() { return was_signal_received; }

}  // namespace io
