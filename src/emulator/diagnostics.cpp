#include "diagnostics.h"

#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <sys/time.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "options.h"
#include "scheduler.h"

namespace emulator {
namespace {

constexpr int kExitFault = 1, kExitUnsupported = 77;
constexpr int kTimerTicksPerSecond = 4;

uintptr_t get_load_address() {
  uintptr_t address = 0;
  const auto read_executable = [](dl_phdr_info* object, size_t, void* result) {
    *static_cast<uintptr_t*>(result) = object->dlpi_addr;
    return 1;  // the executable is the first object
  };
  dl_iterate_phdr(read_executable, &address);
  return address;
}

bool is_user_source(const std::string& line) {
  return !line.starts_with("??") && !line.contains(":?") && !line.starts_with("/usr/include/") &&
         !line.contains("/include/c++/") && !line.contains("emulator/include/");
}

// The source lines of the current call stack, innermost first.
std::vector<std::string> get_call_stack() {
  void* addresses[32];
  const size_t frame_count = backtrace(addresses, std::size(addresses));
  std::vector<std::string> stack;
  for (const auto& lines : find_source_lines({addresses, frame_count})) {
    for (const std::string& line : lines) {
      if (stack.empty() || stack.back() != line) stack.push_back(line);
    }
  }
  return stack;
}

[[noreturn]] void print_and_exit(const std::string& text, int status) {
  std::fflush(stdout);
  std::fputs(text.c_str(), stderr);
  std::_Exit(status);
}

void handle_crash(int signal_number) {
  if (!current_thread) {
    std::signal(signal_number, SIG_DFL);
    std::raise(signal_number);
  } else if (signal_number == SIGABRT) {
    report_fault("the kernel aborted", "An assertion failed, or the kernel called __trap().");
  } else if (signal_number == SIGFPE) {
    report_fault("integer division by zero", "On a GPU the quotient is undefined.");
  } else {
    report_fault("invalid memory access",
                 "Check the pointers, the indices of local arrays and the depth of recursion.");
  }
}

void handle_timer_tick(int) {
  static Epoch observed_block = 0;
  static int tick_count = 0;
  if (!current_thread) return;
  tick_count = observed_block == block.begin_epoch ? tick_count + 1 : 0;
  observed_block = block.begin_epoch;
  if (tick_count < get_options().timeout_seconds * kTimerTicksPerSecond) return;
  report_fault(
      format_text("timeout: the block has not finished after {} s", get_options().timeout_seconds),
      "Check the loop's exit condition. Blocks run in order, so none can wait for a later one. "
      "For a long computation, increase LADDER_EMULATOR_TIMEOUT.");
}

}  // namespace

std::vector<std::vector<std::string>> find_source_lines(std::span<void* const> return_addresses) {
  std::vector<std::vector<std::string>> results;
  if (return_addresses.empty()) return results;
  // The descriptor names this executable even if its path has special characters or was replaced.
  static const int executable = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
  std::string command = format_text("addr2line -a -i -e /proc/{}/fd/{}", getpid(), executable);
  for (void* address : return_addresses)
    command += " " + format_hexadecimal(uintptr_t(address) - 1 - get_load_address());
  char path[4096];
  const std::string directory = std::string(getcwd(path, sizeof path) ? path : "?") + "/";
  // NOLINTNEXTLINE(bugprone-command-processor): the command's arguments are numbers.
  if (std::FILE* output = popen(command.c_str(), "r")) {
    for (char buffer[4096]; std::fgets(buffer, sizeof buffer, output);) {
      std::string line = buffer;
      line.resize(std::min(line.find(" (discriminator"), line.size() - 1));
      if (line.starts_with("0x")) {
        results.emplace_back();
      } else if (!results.empty() && is_user_source(line)) {
        results.back().push_back(line.substr(line.starts_with(directory) ? directory.size() : 0));
      }
    }
    pclose(output);
  }
  results.resize(return_addresses.size());
  return results;
}

std::string find_source_line(void* return_address) {
  const std::vector<std::string> lines = find_source_lines({&return_address, 1}).front();
  return lines.empty() ? "an unknown line" : lines.front();
}

std::string format_index(uint3 index) {
  return format_text("({}, {}, {})", index.x, index.y, index.z);
}

std::string format_hexadecimal(uint64_t value) {
  char text[20];
  std::snprintf(text, sizeof text, "0x%08lx", value);
  return text;
}

std::string substitute_arguments(std::string pattern,
                                 std::initializer_list<FormatArgument> arguments) {
  size_t position = 0;
  for (const FormatArgument& argument : arguments) {
    position = pattern.find("{}", position);
    pattern.replace(position, 2, argument.text);
    position += argument.text.size();
  }
  return pattern;
}

void report_fault(const std::string& message, const std::string& advice, void* return_address) {
  const Thread* thread = std::exchange(current_thread, nullptr);
  const std::vector<std::string> stack =
      return_address ? find_source_lines({&return_address, 1}).front() : get_call_stack();
  std::string text = format_text("{}: error: {}\n", stack.empty() ? "emulator" : stack[0], message);
  if (thread) {
    text += format_text("  in kernel {}, block {}, thread {}\n", grid.kernel.name,
                        format_index(block.index), format_index(thread->index));
  }
  for (size_t i = 1; i < stack.size(); ++i) text += "  called from " + stack[i] + "\n";
  print_and_exit(text + "  " + advice + "\n", kExitFault);
}

void exit_unsupported(const char* feature) {
  current_thread = nullptr;
  const std::vector<std::string> stack = get_call_stack();
  print_and_exit(format_text("{}: skipped: not emulated: {} needs a GPU\n",
                             stack.empty() ? "emulator" : stack[0], feature),
                 kExitUnsupported);
}

void install_signal_handlers() {
  static char handler_stack[256 << 10];  // a fiber's stack may have overflowed
  const stack_t stack{.ss_sp = handler_stack, .ss_flags = 0, .ss_size = sizeof handler_stack};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_flags = SA_ONSTACK | SA_RESTART;
  action.sa_handler = handle_crash;
  for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT})
    sigaction(number, &action, nullptr);
  action.sa_handler = handle_timer_tick;
  sigaction(SIGVTALRM, &action, nullptr);
  const timeval interval{.tv_sec = 0, .tv_usec = 1'000'000 / kTimerTicksPerSecond};
  const itimerval timer{.it_interval = interval, .it_value = interval};
  setitimer(ITIMER_VIRTUAL, &timer, nullptr);
}

}  // namespace emulator
