#include "io/message.h"

#include <cstdio>

namespace io {

std::string format_file_message(const std::string& path, const std::string& description) {
  std::string message = path + ": " + description;
  for (char& c : message) {
    if (static_cast<unsigned char>(c) < ' ' || c == '\x7f') c = '?';
  }
  return message;
}

void throw_file_error(const std::string& path, const std::string& description) {
  throw FileError(format_file_message(path, description));
}

std::string quote_and_truncate(std::string_view text) {
  constexpr size_t kMaxLength = 32;
  std::string quoted = "'";
  for (const unsigned char c : text.substr(0, kMaxLength)) {
    char escaped[5];
    std::snprintf(escaped, sizeof escaped, c >= ' ' && c <= '~' ? "%c" : "\\x%02x", c);
    quoted += escaped;
  }
  return quoted + (text.size() > kMaxLength ? "...'" : "'");
}

}  // namespace io
