// Cases and settings, and the parsing of their values. A case is one row of results.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "kernels/support/rounding.h"

namespace ladder {

// The size arguments of a command line. A family converts them to a shape with named members.
using Sizes = std::vector<int64_t>;
using Params = std::map<std::string, std::string>;

// A case as --case takes it.
struct Case {
  Sizes sizes;
  Params params = {};  // settings and the family's options
};

// A parameter of a family or a version that the user selects with --NAME VALUE.
struct Setting {
  std::string name, help, default_value;
  std::vector<std::string> swept_values;  // the values that --sweep tries
  // Returns the spelling of a value that results use, or throws InvalidArgumentError.
  std::function<std::string(const std::string&)> canonicalize;
};

// A setting with named values, of which the first is the default. --sweep tries all of them.
Setting choice(const std::string& name, const std::string& help,
               const std::vector<std::string>& values);

// A setting from 1 to `max_value`, which --sweep does not vary.
Setting make_integer_setting(const std::string& name, const std::string& help, int default_value,
                             int max_value);

// These throw InvalidArgumentError, naming `parameter_name`, for a malformed or out-of-range value.
uint64_t parse_integer(const std::string& text, const std::string& parameter_name,
                       uint64_t min_value, uint64_t max_value);
double parse_real(const std::string& text, const std::string& parameter_name, double max_value);
Sizes parse_sizes(const std::vector<std::string>& arguments, const std::string& parameter_name,
                  int64_t max_value = kMaxExtent);

std::string format_sizes(const Sizes& sizes);     // 2000x2000
std::string format_params(const Params& params);  // block=16x16;pattern=flat

}  // namespace ladder
