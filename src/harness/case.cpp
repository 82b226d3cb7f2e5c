#include "harness/case.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "harness/text.h"

namespace ladder {

Setting choice(const std::string& name, const std::string& help,
               const std::vector<std::string>& values) {
  const std::string value_list = join_text(values, ", ");
  const auto canonicalize = [=](const std::string& value) {
    if (std::ranges::count(values, value) > 0) return value;
    throw InvalidArgumentError("--" + name + " must be one of " + value_list + ", not '" + value +
                               "'");
  };
  return {name, help + ": " + value_list, values.front(), values, canonicalize};
}

Setting make_integer_setting(const std::string& name, const std::string& help, int default_value,
                             int max_value) {
  const auto canonicalize = [=](const std::string& text) {
    return std::to_string(parse_integer(text, "--" + name, 1, max_value));
  };
  return {name, help, std::to_string(default_value), {}, canonicalize};
}

uint64_t parse_integer(const std::string& text, const std::string& parameter_name,
                       uint64_t min_value, uint64_t max_value) {
  uint64_t value = 0;
  const char* end = text.data() + text.size();
  const auto [parsed_end, error] = std::from_chars(text.data(), end, value);
  if (error == std::errc() && parsed_end == end && value >= min_value && value <= max_value)
    return value;
  throw InvalidArgumentError(parameter_name + " must be an integer from " +
                             std::to_string(min_value) + " to " + std::to_string(max_value) +
                             ", not '" + text + "'");
}

double parse_real(const std::string& text, const std::string& parameter_name, double max_value) {
  double value = -1;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, value).ptr == end && value >= 0 && value <= max_value)
    return value;
  const std::string range =
      std::isinf(max_value) ? ", 0 or more" : format_text(" from 0 to %g", max_value);
  throw InvalidArgumentError(parameter_name + " must be a number" + range + ", not '" + text + "'");
}

Sizes parse_sizes(const std::vector<std::string>& arguments, const std::string& parameter_name,
                  int64_t max_value) {
  Sizes sizes;
  for (const std::string& argument : arguments)
    sizes.push_back(int64_t(parse_integer(argument, parameter_name, 1, max_value)));
  return sizes;
}

std::string format_sizes(const Sizes& sizes) {
  std::string text;
  for (const int64_t size : sizes) text = join_text({text, std::to_string(size)}, "x");
  return text;
}

std::string format_params(const Params& params) {
  std::string text;
  for (const auto& [name, value] : params)
    text = join_text({text, join_text({name, value}, "=")}, ";");
  return text;
}

}  // namespace ladder
