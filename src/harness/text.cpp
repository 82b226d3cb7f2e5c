#include "harness/text.h"

#include <cctype>

namespace ladder {

std::vector<std::string> split_text(const std::string& text, char separator) {
  std::vector<std::string> parts(1);
  for (const char character : text) {
    if (character == separator) {
      parts.emplace_back();
    } else {
      parts.back() += character;
    }
  }
  return parts;
}

std::string join_text(const std::vector<std::string>& parts, const std::string& separator) {
  std::string text;
  for (const std::string& part : parts) {
    if (!text.empty() && !part.empty()) text += separator;
    text += part;
  }
  return text;
}

std::string quote_for_shell(const std::string& argument) {
  std::string quoted = "'";
  bool needs_quotes = argument.empty();
  for (const char character : argument) {
    needs_quotes |= !std::isalnum(static_cast<unsigned char>(character)) &&
                    std::string_view("-_./").find(character) == std::string_view::npos;
    quoted += character == '\'' ? "'\\''" : std::string(1, character);
  }
  return needs_quotes ? quoted + "'" : argument;
}

}  // namespace ladder
