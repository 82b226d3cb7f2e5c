#include "io/npy_header.h"

#include <algorithm>
#include <charconv>

#include "io/message.h"

namespace io {
namespace {

// Parses {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), } with its keys in any order.
class NpyHeaderParser {
 public:
  NpyHeaderParser(const std::string& path, std::string_view text) : path_(path), remaining_(text) {}

  NpyHeader parse_dictionary() {
    NpyHeader header;
    bool has_order = false, has_shape = false;
    expect_token("{");
    parse_list("}", [&] {
      const std::string key = parse_string();
      expect_token(":");
      if (key == "descr") {
        if (accept_token("["))
          throw_file_error(path_, "has a structured dtype; expected a numeric dtype");
        header.dtype = parse_string();
      } else if (key == "fortran_order") {
        header.fortran_order = accept_token("True");
        if (!header.fortran_order) expect_token("False");
        has_order = true;
      } else if (key == "shape" && !has_shape) {
        expect_token("(");
        parse_list(")", [&] { header.shape.push_back(parse_extent()); });
        has_shape = true;
      } else {
        throw_syntax_error();
      }
    });
    skip_spaces();
    if (header.dtype.empty() || !has_order || !has_shape || !remaining_.empty())
      throw_syntax_error();
    return header;
  }

 private:
  [[noreturn]] void throw_syntax_error() const {
    throw_file_error(path_, "the .npy header is malformed at " +
                                (remaining_.empty() ? "its end" : quote_and_truncate(remaining_)));
  }

  void skip_spaces() {
    remaining_.remove_prefix(std::min(remaining_.find_first_not_of(" \n"), remaining_.size()));
  }

  bool accept_token(std::string_view token) {
    skip_spaces();
    if (!remaining_.starts_with(token)) return false;
    remaining_.remove_prefix(token.size());
    return true;
  }

  void expect_token(std::string_view token) {
    if (!accept_token(token)) throw_syntax_error();
  }

  template <class ParseItem>
  void parse_list(std::string_view terminator, ParseItem parse_item) {
    while (!accept_token(terminator)) {
      parse_item();
      if (!accept_token(",")) return expect_token(terminator);
    }
  }

  std::string parse_string() {
    const bool is_double_quoted = accept_token("\"");
    if (!is_double_quoted) expect_token("'");
    const size_t end = remaining_.find(is_double_quoted ? '"' : '\'');
    if (end == std::string_view::npos) throw_syntax_error();
    std::string text(remaining_.substr(0, end));
    remaining_.remove_prefix(end + 1);
    return text;
  }

  int64_t parse_extent() {
    int64_t value = 0;
    const auto parsed =
        std::from_chars(remaining_.data(), remaining_.data() + remaining_.size(), value);
    if (parsed.ec != std::errc() || value < 0) throw_syntax_error();
    remaining_.remove_prefix(parsed.ptr - remaining_.data());
    accept_token("L");  // Python 2's suffix for long integers
    return value;
  }

  const std::string& path_;
  std::string_view remaining_;
};

}  // namespace

NpyHeader read_npy_header(const InputFile& file) {
  constexpr int64_t kMaxDictionaryBytes = 1 << 16;
  int64_t offset = kNpyMagic.size();
  const auto consume_bytes = [&](int64_t byte_count) {
    if (offset + byte_count > file.size())
      throw_file_error(file.get_path(), "is truncated inside its .npy header");
    offset += byte_count;
    return file.read_string(offset - byte_count, byte_count);
  };

  const int version = static_cast<unsigned char>(consume_bytes(2)[0]);
  if (version < 1 || version > 3) {
    throw_file_error(file.get_path(), "is .npy version " + std::to_string(version) +
                                          "; versions 1 to 3 are supported");
  }
  int64_t length = 0;
  for (int byte = 0; byte < (version == 1 ? 2 : 4); ++byte) {
    length |= int64_t{static_cast<unsigned char>(consume_bytes(1)[0])} << (8 * byte);
  }
  if (length > kMaxDictionaryBytes)
    throw_file_error(file.get_path(), "the .npy header is malformed: its length, " +
                                          std::to_string(length) + " bytes, exceeds " +
                                          std::to_string(kMaxDictionaryBytes));

  const std::string dictionary = consume_bytes(length);
  NpyHeader header = NpyHeaderParser(file.get_path(), dictionary).parse_dictionary();
  header.data_offset = offset;
  return header;
}

std::string format_npy_header(const std::string& dtype, const Shape& shape) {
  constexpr size_t kPreambleBytes = 10, kAlignment = 64;
  std::string dictionary = "{'descr': '" + dtype + "', 'fortran_order': False, 'shape': (" +
                           format_integer_list(shape) + (shape.size() == 1 ? ",), }" : "), }");
  while ((kPreambleBytes + dictionary.size() + 1) % kAlignment != 0) dictionary += ' ';
  dictionary += '\n';
  const std::string version_and_length = {1, 0, static_cast<char>(dictionary.size() & 0xff),
                                          static_cast<char>(dictionary.size() >> 8)};
  return std::string(kNpyMagic) + version_and_length + dictionary;
}

std::string format_integer_list(const Shape& numbers) {
  std::string list;
  for (const int64_t number : numbers) list += (list.empty() ? "" : ", ") + std::to_string(number);
  return list;
}

}  // namespace io
