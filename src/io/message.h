// Formats the error messages and notes about files.
#pragma once

#include <array>
#include <charconv>
#include <string>
#include <string_view>

#include "io/error.h"

namespace io {

// Returns "path: description" as one line: control characters are replaced by '?'.
std::string format_file_message(const std::string& path, const std::string& description);

[[noreturn]] void throw_file_error(const std::string& path, const std::string& description);

// Returns the start of `text` in quotes, with bytes outside printable ASCII escaped as \xNN.
std::string quote_and_truncate(std::string_view text);

inline void add_note(std::string& notes, const std::string& note) {
  if (!note.empty()) notes += (notes.empty() ? "" : "; ") + note;
}

// Returns the shortest decimal representation that parses back to `value`.
template <class Number>
std::string format_round_trip(Number value) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr};
}

}  // namespace io
