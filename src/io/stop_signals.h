// Cleanup on a termination signal (Ctrl-C, or a job's timeout), which runs no destructors.
#pragma once

#include <string>

namespace io {

// During this guard's lifetime, SIGINT, SIGTERM and SIGHUP unlink `path` before they terminate the
// process. A signal that is ignored or already has a handler keeps its disposition.
class UnlinkOnSignalGuard {
 public:
  explicit UnlinkOnSignalGuard(std::string path);
  ~UnlinkOnSignalGuard();
  UnlinkOnSignalGuard(const UnlinkOnSignalGuard&) = delete;
  UnlinkOnSignalGuard& operator=(const UnlinkOnSignalGuard&) = delete;

  const std::string& get_path() const { return path_; }

 private:
  const std::string path_;
};

// During this guard's lifetime, those signals only set a flag, which the program polls with
// is_stop_requested().
class SignalDeferralGuard {
 public:
  SignalDeferralGuard();
  ~SignalDeferralGuard();
  SignalDeferralGuard(const SignalDeferralGuard&) = delete;
  SignalDeferralGuard& operator=(const SignalDeferralGuard&) = delete;

  static bool is_stop_requested();
};

}  // namespace io
