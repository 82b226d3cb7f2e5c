// The tokenizer of text grids: splits a file into lines and a line into cells, and parses numbers.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "io/input_file.h"

namespace io {

// Iterates over the lines that contain more than whitespace and a comment. LF, CRLF and CR all end
// a line.
class LineReader {
 public:
  explicit LineReader(const InputFile& file);

  bool advance_line();
  // Excludes the comment and trailing whitespace.
  std::string_view get_text() const { return line_; }
  // 1-based; skipped lines are counted.
  int64_t get_line_number() const { return line_number_; }
  // The text after the '#' of the most recent line that contained only a comment.
  std::string_view get_last_comment() const { return last_comment_; }

 private:
  bool read_line();

  const InputFile& file_;
  int64_t offset_ = 0;
  std::string chunk_;
  std::string_view unread_;
  std::string line_;
  std::string last_comment_;
  int64_t line_number_ = 0;
  bool chunk_has_cr_ = false;
  bool is_after_cr_ = false;
};

// Returns the first of ';', ',' and '\t' that occurs in `line`; otherwise ' ', which denotes any
// run of whitespace.
char detect_separator(std::string_view line);

class CellTokenizer {
 public:
  CellTokenizer(std::string_view line, char separator);

  bool advance_cell();
  // Excludes the surrounding whitespace and quotes.
  std::string_view get_text() const { return cell_; }
  // 1-based. After the last cell, it equals the cell count.
  int64_t get_column_number() const { return column_number_; }

 private:
  std::string_view remaining_;
  std::string_view cell_;
  char separator_;
  int64_t column_number_ = 0;
  bool is_exhausted_ = false;
};

// Counts the cells of `line`, with the separator detected in that line.
int64_t count_cells(std::string_view line);

// Whether `line` has the form ",,,", which spreadsheets write below a table.
inline bool has_only_empty_cells(std::string_view line) {
  return line.find_first_not_of(",; \t") == std::string_view::npos;
}

// Returns false unless all of `cell` is a number. A number beyond double's range becomes the
// largest or smallest double. With `round_to_float`, the result is the nearest float if one exists,
// which avoids the double rounding of a conversion through double.
bool parse_number(std::string_view cell, bool round_to_float, double& value);

// Whether `cell` is a missing-value marker of a spreadsheet or statistics package, such as NA or
// #DIV/0!.
bool is_missing_value_marker(std::string_view cell);

}  // namespace io
