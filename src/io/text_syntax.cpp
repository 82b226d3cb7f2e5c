#include "io/text_syntax.h"

#include <algorithm>
#include <charconv>
#include <limits>

#include "io/name.h"

namespace io {
namespace {

bool is_blank(char c) { return c == ' ' || c == '\t'; }

std::string_view trim_whitespace(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

// A comment starts at a '#' that begins a word, unless that word is a spreadsheet's error value.
size_t find_comment_start(std::string_view line) {
  for (size_t index = line.find('#'); index != std::string_view::npos;
       index = line.find('#', index + 1)) {
    if (index > 0 && !is_blank(line[index - 1])) continue;
    if (!is_missing_value_marker(line.substr(index, line.find_first_of(" \t,;", index) - index)))
      return index;
  }
  return line.size();
}

// For a number beyond double's range: whether it underflows rather than overflows.
bool is_underflow(std::string_view number) {
  const std::string_view digits = number.substr(0, number.find_first_of("eE"));
  const auto point_index = static_cast<int64_t>(std::min(digits.find('.'), digits.size()));
  const auto leading_digit_index = static_cast<int64_t>(digits.find_first_of("123456789"));
  int64_t exponent = 0;
  for (const char c : number.substr(digits.size())) {
    if (c >= '0' && c <= '9') exponent = std::min(exponent * 10 + (c - '0'), int64_t{1} << 50);
  }
  if (number.find('-', digits.size()) != std::string_view::npos) exponent = -exponent;
  return point_index - leading_digit_index + exponent < 0;
}

// The fast path for up to 7 digits, which are exact in float and double. Most cells of an integer
// grid take it.
bool parse_short_integer(std::string_view cell, double& value) {
  if (cell.empty() || cell.size() > 7) return false;
  int integer = 0;
  for (const char c : cell) {
    if (c < '0' || c > '9') return false;
    integer = integer * 10 + (c - '0');
  }
  value = integer;
  return true;
}

}  // namespace

LineReader::LineReader(const InputFile& file) : file_(file) {
  if (file.read_string(0, 3) == "\xEF\xBB\xBF") offset_ = 3;  // the UTF-8 byte order mark
}

bool LineReader::advance_line() {
  while (read_line()) {
    ++line_number_;
    const size_t length = find_comment_start(line_);
    if (length == 0 && !line_.empty()) last_comment_ = line_.substr(1);
    line_.resize(length);
    while (!line_.empty() && is_blank(line_.back())) line_.pop_back();
    if (!line_.empty()) return true;
  }
  return false;
}

bool LineReader::read_line() {
  constexpr int64_t kChunkBytes = 1 << 16;
  line_.clear();
  while (true) {
    if (unread_.empty()) {
      chunk_ = file_.read_string(offset_, kChunkBytes);
      if (chunk_.empty()) return !line_.empty();
      offset_ += kChunkBytes;
      unread_ = chunk_;
      chunk_has_cr_ = chunk_.find('\r') != std::string::npos;
    }
    if (is_after_cr_ && unread_.front() == '\n') unread_.remove_prefix(1);
    const auto is_line_end = [](char c) { return c == '\n' || c == '\r'; };
    const size_t length = chunk_has_cr_  // without a CR, the search is a vectorized memchr
                              ? std::ranges::find_if(unread_, is_line_end) - unread_.begin()
                              : std::min(unread_.find('\n'), unread_.size());
    line_ += unread_.substr(0, length);
    const bool is_line_complete = length < unread_.size();
    is_after_cr_ = is_line_complete && unread_[length] == '\r';
    unread_.remove_prefix(is_line_complete ? length + 1 : length);
    if (is_line_complete) return true;
  }
}

char detect_separator(std::string_view line) {
  line = trim_whitespace(line);
  for (const char separator : {';', ',', '\t'}) {
    if (line.find(separator) != std::string_view::npos) return separator;
  }
  return ' ';
}

CellTokenizer::CellTokenizer(std::string_view line, char separator)
    : remaining_(line), separator_(separator) {}

bool CellTokenizer::advance_cell() {
  if (is_exhausted_) return false;
  const bool splits_on_whitespace = separator_ == ' ';
  const char* const last = remaining_.data() + remaining_.size();
  const char* begin = remaining_.data();
  while (splits_on_whitespace && begin != last && is_blank(*begin)) ++begin;

  const char* end = begin;
  for (bool is_quoted = false; end != last; ++end) {
    if (*end == '"') is_quoted = !is_quoted;
    if (!is_quoted && *end == separator_) break;
  }
  cell_ = trim_whitespace(std::string_view(begin, end - begin));
  if (cell_.size() >= 2 && cell_.front() == '"' && cell_.back() == '"') {
    cell_ = trim_whitespace(cell_.substr(1, cell_.size() - 2));
  }
  is_exhausted_ = end == last;
  if (!is_exhausted_) remaining_ = std::string_view(end + 1, last - end - 1);
  ++column_number_;
  return true;
}

int64_t count_cells(std::string_view line) {
  int64_t count = 0;
  for (CellTokenizer cell(line, detect_separator(line)); cell.advance_cell();) ++count;
  return count;
}

bool parse_number(std::string_view cell, bool round_to_float, double& value) {
  if (parse_short_integer(cell, value)) return true;
  if (cell.size() > 1 && cell[0] == '+' && cell[1] != '-') cell.remove_prefix(1);
  const char *const begin = cell.data(), *const end = begin + cell.size();
  if (round_to_float) {
    float float_value = 0;
    const auto parsed = std::from_chars(begin, end, float_value);
    value = float_value;
    if (parsed.ec == std::errc()) return parsed.ptr == end;
  }
  const auto parsed = std::from_chars(begin, end, value);
  if (parsed.ec == std::errc::result_out_of_range) {
    using Limits = std::numeric_limits<double>;
    value = (cell[0] == '-' ? -1 : 1) * (is_underflow(cell) ? Limits::min() : Limits::max());
  }
  return parsed.ec != std::errc::invalid_argument && parsed.ptr == end;
}

bool is_missing_value_marker(std::string_view cell) {
  const std::string lowercase = convert_to_lowercase(cell);
  for (const char* marker : {"na", "n/a", "<na>", "null", "none", "?", "-", "#n/a", "#div/0!",
                             "#value!", "#ref!", "#num!", "#name?", "#null!"}) {
    if (lowercase == marker) return true;
  }
  return false;
}

}  // namespace io
