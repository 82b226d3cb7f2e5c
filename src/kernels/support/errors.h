// The exceptions of the library and of the programs, and the formatting of their messages.
#pragma once

#include <cstdarg>
#include <cstdio>
#include <stdexcept>
#include <string>

namespace ladder {

struct InvalidArgumentError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A size that does not fit in host or device memory.
struct OutOfMemoryError : InvalidArgumentError {
  using InvalidArgumentError::InvalidArgumentError;
};

// The case is valid, but this machine or this kernel cannot run it.
struct UnsupportedCaseError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// printf into a string. std::format is not available to code that nvcc compiles.
[[gnu::format(printf, 1, 2)]] inline std::string format_text(const char* pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  std::string text(std::vsnprintf(nullptr, 0, pattern, arguments), '\0');
  va_end(arguments);
  va_start(arguments, pattern);
  std::vsnprintf(text.data(), text.size() + 1, pattern, arguments);
  va_end(arguments);
  return text;
}

}  // namespace ladder
