#include "harness/exit_code.h"

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <mutex>

#include "io/error.h"

namespace ladder {
namespace {

const char* program_name = "";

ExitCode report_error(ExitCode code, const char* message) {
  std::fprintf(stderr, "%s: %s%s\n", program_name, code == kExitSkipped ? "skipped: " : "",
               message);
  return code;
}

// Prints the exception that is being handled as one line.
ExitCode report_current_exception() {
  try {
    throw;
  } catch (const InvalidArgumentError& error) {
    return report_error(kExitBadInput, error.what());
  } catch (const io::FileError& error) {
    return report_error(kExitBadInput, error.what());
  } catch (const std::bad_alloc&) {
    return report_error(kExitBadInput, kOutOfMemoryMessage);
  } catch (const UnsupportedCaseError& error) {
    return report_error(kExitSkipped, error.what());
  } catch (const std::exception& error) {
    return report_error(kExitFailed, error.what());
  } catch (...) {
    return report_error(kExitFailed, "an exception of unknown type was thrown");
  }
}

// An exception cannot leave an OpenMP region or a thread, so a failed allocation there ends here.
[[noreturn]] void exit_on_uncaught_exception() {
  static std::mutex mutex;
  mutex.lock();  // only the first thread reports
  std::_Exit(std::current_exception() ? report_current_exception()
                                      : report_error(kExitFailed, "std::terminate was called"));
}

}  // namespace

int run_guarded(const char* program, const std::function<int()>& body) noexcept {
  program_name = program;
  std::set_terminate(exit_on_uncaught_exception);
  std::signal(SIGXFSZ, SIG_IGN);  // a file size limit then fails the write, as a full disk does
  try {
    const int code = body();
    if (code == kExitCorrect && (std::fflush(stdout) != 0 || std::ferror(stdout))) {
      throw std::runtime_error("cannot write to standard output");
    }
    return code;
  } catch (...) {
    return report_current_exception();
  }
}

}  // namespace ladder
