#include "harness/flags.h"

#include <getopt.h>

#include <cctype>
#include <climits>
#include <cstdio>

#include "harness/case.h"
#include "harness/text.h"

namespace ladder {

std::vector<std::string> parse_flags(int argc, char** argv, const std::vector<Flag>& flags) {
  constexpr int kPositionalCode = 1, kFirstFlagCode = 256;
  std::vector<option> long_options;
  int help_code = '?';
  for (size_t i = 0; i < flags.size(); ++i) {
    const int has_value = flags[i].value_name.empty() ? no_argument : required_argument;
    long_options.push_back({flags[i].name.c_str(), has_value, nullptr, kFirstFlagCode + int(i)});
    if (flags[i].name == "help") help_code = long_options.back().val;
  }
  long_options.push_back({});

  std::vector<std::string> positional_arguments;
  optind = 0;  // resets getopt's state
  for (int index = 1; index < argc; index = optind) {
    const std::string argument = argv[index];
    int code = getopt_long(argc, argv, "-:h", long_options.data(), nullptr);
    if (code == -1) break;
    if (code == 'h') code = help_code;
    if (code == kPositionalCode) {
      positional_arguments.push_back(argument);
    } else if (code == ':' || (code >= kFirstFlagCode && optarg && !*optarg)) {
      throw InvalidArgumentError(argument + " needs a value");
    } else if (code >= kFirstFlagCode) {
      flags[code - kFirstFlagCode].apply(optarg ? optarg : "");
    } else {
      if (std::isdigit(static_cast<unsigned char>(argument[1]))) parse_sizes({argument}, "a size");
      throw InvalidArgumentError("unknown or ambiguous option " + argument + "; see --help");
    }
  }
  if (optind > 0)
    positional_arguments.insert(positional_arguments.end(), argv + optind,
                                argv + argc);  // those after "--"
  return positional_arguments;
}

void print_flags(const std::vector<Flag>& flags) {
  for (const Flag& flag : flags) {
    std::printf("  --%-18s%s\n", join_text({flag.name, flag.value_name}, " ").c_str(),
                flag.help.c_str());
  }
}

Flag make_device_flag(int& device_index) {
  return {
      "device", "N", "the GPU to use, as device-info numbers them (default 0)",
      [&](const std::string& n) { device_index = int(parse_integer(n, "--device", 0, INT_MAX)); }};
}

}  // namespace ladder
