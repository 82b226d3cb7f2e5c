#include "io/text_layout.h"

#include <algorithm>
#include <charconv>

#include "io/message.h"
#include "io/name.h"
#include "io/text_syntax.h"

namespace io {
namespace {

// True for ASCII letters and for the UTF-8 lead bytes of non-ASCII letters, but not for those of
// symbols and spaces.
bool is_letter_start(unsigned char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c > 0xc2 && c != 0xe2 && c != 0xef);
}

// "width", "x1" and "2nd" are words. "7", "nan" and "NA" are values, and so is a typo such as "1O".
bool is_word(std::string_view cell) {
  double value = 0;
  if (parse_number(cell, false, value) || is_missing_value_marker(cell)) return false;
  const auto are_both_letters = [](char a, char b) {
    return is_letter_start(a) && is_letter_start(b);
  };
  return is_letter_start(cell[0]) || cell.find_first_of("0123456789") == std::string_view::npos ||
         std::ranges::adjacent_find(cell, are_both_letters) != cell.end();
}

// The cell counts of one line. Empty cells are neither words nor values.
struct LineStatistics {
  int64_t line_number = 0;
  char separator = ' ';
  int64_t cell_count = 0, word_count = 0, value_count = 0;
  std::string first_cell;
  std::string first_word;
  int64_t first_word_column = 0;

  LineStatistics() = default;
  LineStatistics(std::string_view text, int64_t number)
      : line_number(number), separator(detect_separator(text)) {
    for (CellTokenizer cell(text, separator); cell.advance_cell();) {
      if (++cell_count == 1) first_cell = cell.get_text();
      if (cell.get_text().empty()) continue;
      if (!is_word(cell.get_text())) {
        ++value_count;
      } else if (++word_count == 1) {
        first_word = cell.get_text();
        first_word_column = cell.get_column_number();
      }
    }
  }

  int64_t get_nonempty_count() const { return word_count + value_count; }
  bool is_row() const {
    return value_count > word_count || (value_count > 0 && first_word_column != 1);
  }
};

// Returns NaN unless `cell` consists of digits.
double parse_label(std::string_view cell) {
  const char *const begin = cell.data(), *const end = begin + cell.size();
  uint64_t label = 0;
  const auto parsed = std::from_chars(begin, end, label);
  return parsed.ec == std::errc() && parsed.ptr == end ? static_cast<double>(label) : NAN;
}

std::string_view get_first_cell(std::string_view line, char separator) {
  CellTokenizer cell(line, separator);
  cell.advance_cell();
  return cell.get_text();
}

// Calls visit(line) for each row of numbers, until it returns false.
template <class Visit>
void scan_rows(const InputFile& file, const TextLayout& layout, Visit visit) {
  for (LineReader lines(file); lines.advance_line();) {
    if (lines.get_line_number() < layout.first_line_number) continue;
    if (has_only_empty_cells(lines.get_text()) || !visit(lines.get_text())) return;
  }
}

LabelSequence summarize_row(std::string_view line, char separator) {
  LabelSequence row;
  for (CellTokenizer cell(line, separator);
       !row.is_classification_final() && cell.advance_cell();) {
    row.append_cell(parse_label(cell.get_text()));
  }
  return row;
}

// Whether the first column is 0, 1, ... or 1, 2, ... in any notation.
bool is_first_column_consecutive(const InputFile& file, const TextLayout& layout) {
  LabelSequence column;
  scan_rows(file, layout, [&](std::string_view line) {
    double value = 0;
    if (!parse_number(get_first_cell(line, layout.separator), false, value)) return false;
    column.append_cell(value);
    return column.is_consecutive;
  });
  return column.is_consecutive && column.length > 1;
}

// Whether row 2 continues the sequence of row 1. "1 2 3" above "4 5 6" is a common example matrix,
// although 1 2 3 could be a header.
bool continues_sequence_in_second_row(const GridSummary& grid) {
  const LabelSequence& row = grid.first_row;
  return row.is_consecutive && row.first_value == 1 &&
         grid.first_column.second_value == static_cast<double>(row.length + 1);
}

// Data frames save their row numbers as a first column, with no name or with one like "index".
bool has_row_numbers(const InputFile& file, const TextLayout& layout,
                     const LineStatistics& header) {
  if (header.word_count == 0 || header.separator != layout.separator) return false;
  if (header.first_cell.empty() && header.word_count == layout.column_count - 1) return true;
  const std::string name = convert_to_lowercase(header.first_cell);
  const bool has_index_name =
      name == "index" || name == "id" || name == "row" || name == "unnamed: 0";
  return (has_index_name || header.cell_count == layout.column_count - 1) &&
         is_first_column_consecutive(file, layout);
}

// ",0,1,2": pandas' column numbers, after the empty name of its index column.
bool has_unnamed_index(std::string_view line, const LineStatistics& row) {
  if (!row.first_cell.empty()) return false;
  return summarize_row(line.substr(line.find(row.separator) + 1), row.separator).is_numbering();
}

}  // namespace

TextLayout find_text_layout(const InputFile& file) {
  LineStatistics row, header_line;
  // A line with no more words than values is either a title or a row with a typo.
  LineStatistics ambiguous_line;
  int64_t skipped_line_count = 0;
  std::string title;
  LineReader lines(file);
  while (lines.advance_line()) {
    row = LineStatistics(lines.get_text(), lines.get_line_number());
    if (row.is_row()) break;
    if (row.value_count > 0 && row.value_count >= row.word_count &&
        row.get_nonempty_count() != ambiguous_line.get_nonempty_count())
      ambiguous_line = row;
    if (row.word_count > 0) header_line = row;
    if (skipped_line_count++ == 0) title = quote_and_truncate(lines.get_text());
  }

  if (!row.is_row() && ambiguous_line.value_count == 0)
    throw_file_error(file.get_path(), "contains no numbers");
  if (row.is_row() && row.word_count > 0) ambiguous_line = row;
  if (!row.is_row() || row.word_count > 0 ||
      ambiguous_line.get_nonempty_count() == row.cell_count) {
    throw_cell_error(file, ambiguous_line.line_number, ambiguous_line.first_word_column,
                     quote_and_truncate(ambiguous_line.first_word) +
                         " is not a number; if this line is a title, start it with #");
  }

  TextLayout layout{row.line_number, row.cell_count, row.separator, ""};
  if (has_row_numbers(file, layout, header_line)) {
    throw_cell_error(
        file, header_line.line_number, 1,
        "this column appears to contain row labels; save without them (index=False in pandas), "
        "or start this line with # to read them as values");
  }
  if (skipped_line_count > 0) {
    add_note(layout.note, "skipped " + std::to_string(skipped_line_count) +
                              (skipped_line_count == 1 ? " line" : " lines") +
                              " above the numbers: " + title);
  }
  layout.has_column_names = header_line.word_count == row.cell_count;
  if (has_unnamed_index(lines.get_text(), row)) {
    throw_cell_error(file, row.line_number, 1,
                     "empty cell, as above a column of row numbers; from pandas, save with "
                     "header=False, index=False");
  }
  const LineStatistics comment(lines.get_last_comment(), 0);
  layout.keeps_index_column =
      comment.cell_count == row.cell_count && has_row_numbers(file, layout, comment);
  return layout;
}

void add_row(GridSummary& grid, const TextLayout& layout, std::string_view line) {
  if (++grid.row_count == 1) {
    grid.first_row = summarize_row(line, layout.separator);
    grid.has_column_names = layout.has_column_names;
  } else {
    grid.value_count_below += layout.column_count;
  }
  if (grid.row_count <= 2) {  // a header may have another separator than the values
    grid.first_column.append_cell(parse_label(get_first_cell(line, detect_separator(line))));
  } else if (layout.column_count > 1 && grid.first_column.is_consecutive) {
    grid.first_column.append_cell(parse_label(get_first_cell(line, layout.separator)));
  }
}

std::string check_labels(const InputFile& file, const TextLayout& layout, const GridSummary& grid,
                         bool rejects_labels) {
  const auto throw_label_error = [&](const std::string& description) {
    throw_cell_error(file, layout.first_line_number, 1,
                     description + ", or write " +
                         std::to_string(static_cast<int64_t>(grid.first_row.first_value)) +
                         ".0 if it contains values");
  };

  std::string note;
  if (const std::string header = classify_first_row(grid); !header.empty()) {
    if (rejects_labels) {
      throw_label_error("this line may be " + header + "; remove it" +
                        (grid.first_row.is_numbering() ? " (header=False in pandas)" : ""));
    }
    if (!continues_sequence_in_second_row(grid)) {
      note =
          "read line " + std::to_string(layout.first_line_number) + " as values, not as " + header;
    }
  }
  if (has_index_column(grid)) {
    if (rejects_labels && !layout.keeps_index_column) {
      throw_label_error("this column may be row numbers; remove it (index=False in pandas)");
    }
    add_note(note, "read column 1 as values, not as row numbers");
  }
  return note;
}

void reject_ragged_header(const InputFile& file, const TextLayout& layout) {
  GridSummary grid;
  int64_t value_count = 0;
  scan_rows(file, layout, [&](std::string_view line) {
    add_row(grid, layout, line);
    value_count += count_cells(line);
    return !grid.first_row.is_classification_final();
  });
  grid.value_count_below = value_count - layout.column_count;
  if (continues_sequence_in_second_row(grid)) return;
  if (const std::string header = classify_first_row(grid); !header.empty()) {
    throw_cell_error(file, layout.first_line_number, 1,
                     "this line appears to be " + header + "; remove it, or start it with #");
  }
}

void throw_cell_error(const InputFile& file, int64_t line_number, int64_t column_number,
                      const std::string& description) {
  throw_file_error(file.get_path(), "line " + std::to_string(line_number) + ", column " +
                                        std::to_string(column_number) + ": " + description);
}

}  // namespace io
