// A command line described by a table, from which both the parser and --help follow.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace ladder {

struct Flag {
  std::string name;
  std::string value_name;  // as --help shows it; empty if the flag takes none
  std::string help;
  std::function<void(const std::string&)> apply;
};

// Applies the flags that are given, and returns the other arguments. -h is --help. Throws
// InvalidArgumentError.
std::vector<std::string> parse_flags(int argc, char** argv, const std::vector<Flag>& flags);

void print_flags(const std::vector<Flag>& flags);

// --device N, which every GPU program has.
Flag make_device_flag(int& device_index);

}  // namespace ladder
