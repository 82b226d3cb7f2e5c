#include "options.h"

#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace emulator {
namespace {

bool has_profile_argument = false;

// glibc passes main's arguments to constructors too, so this works with any program's main.
[[gnu::constructor(101)]] void find_profile_argument(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) has_profile_argument |= std::string_view(argv[i]) == "--profile";
}

int read_environment_integer(const char* name, int default_value, int min_value) {
  const char* text = std::getenv(name);
  if (!text || !*text) return default_value;
  const char* text_end = text + std::strlen(text);
  int value = 0;
  const auto [end, error] = std::from_chars(text, text_end, value);
  if (error == std::errc{} && end == text_end && value >= min_value) return value;
  std::fprintf(stderr, "emulator: %s must be an integer >= %d, got '%s'\n", name, min_value, text);
  std::_Exit(2);
}

}  // namespace

const Options& get_options() {
  static const Options options = [] {
    const bool counts_requests =
        read_environment_integer("LADDER_EMULATOR_PROFILE", has_profile_argument, 0) != 0;
    return Options{
        .checks_accesses =
            read_environment_integer("LADDER_EMULATOR_CHECKS", 1, 0) != 0 || counts_requests,
        .counts_requests = counts_requests,
        .timeout_seconds = read_environment_integer("LADDER_EMULATOR_TIMEOUT", 10, 1),
        .sm_count = read_environment_integer("LADDER_EMULATOR_SM_COUNT", 4, 1)};
  }();
  return options;
}

}  // namespace emulator
