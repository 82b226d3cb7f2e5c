#include "io/text_grid.h"

#include <algorithm>

#include "io/message.h"
#include "io/text_layout.h"
#include "io/text_syntax.h"

namespace io {
namespace {

std::string format_parse_error(std::string_view cell) {
  if (cell.empty()) return "empty cell (a missing value, or an extra separator?)";
  const bool has_separator = cell.find_first_of(" \t,;") != std::string_view::npos;
  return quote_and_truncate(cell) + " is not a number" +
         (has_separator ? " (mixed separators, or a decimal comma?)" : "");
}

bool has_decimal_notation(std::string_view line) {
  unsigned char has_match = 0;  // no early exit, so that the loop is vectorized
  for (const char c : line) has_match |= (c == '.') | (c == 'e') | (c == 'E');
  return has_match != 0;
}

class TextGridSource : public ArraySource {
 public:
  TextGridSource(const InputFile& file, LabelPolicy label_policy)
      : file_(file), layout_(find_text_layout(file)) {
    GridSummary grid;
    bool has_decimals = false;
    has_ambiguous_commas = layout_.separator == ',' && layout_.column_count == 2;
    const int64_t first_empty_line = for_each_row([&](const LineReader& line) {
      // Reject a line that is too short for a row now, so that the file size bounds the shape.
      if (static_cast<int64_t>(line.get_text().size()) < 2 * layout_.column_count - 1) {
        parse_row(line, ValueRange::make_float64_range(), [](double) {});
      }
      add_row(grid, layout_, line.get_text());
      // Detect a header on row 2, before the caller uses a shape with the header's column count.
      if (grid.row_count == 2 && (detect_separator(line.get_text()) != layout_.separator ||
                                  count_cells(line.get_text()) != layout_.column_count)) {
        reject_ragged_header(file_, layout_);
        parse_row(line, ValueRange::make_float64_range(), [](double) {});
      }
      has_decimals = has_decimals || has_decimal_notation(line.get_text());
      has_ambiguous_commas = has_ambiguous_commas && line.get_text().find_first_not_of(
                                                         "+-,0123456789") == std::string_view::npos;
    });
    has_ambiguous_commas &= grid.row_count > 1;
    shape = {grid.row_count, layout_.column_count};
    note = layout_.note;
    const bool rejects_labels = has_decimals && label_policy == LabelPolicy::kRejectBesideDecimals;
    add_note(note, check_labels(file_, layout_, grid, rejects_labels));
    if (first_empty_line != 0) {
      add_note(note, "skipped empty cells from line " + std::to_string(first_empty_line) + " on");
    }
  }

  void read_values(Destination destination, ValueRange range) const override {
    std::visit([&](auto* values) { parse_rows(values, range); }, destination);
  }

 private:
  template <class T>
  void parse_rows(T* values, ValueRange range) const {
    int64_t row_count = 0;
    for_each_row([&](const LineReader& line) {
      if (++row_count > shape[0]) return;
      parse_row(line, range, [&](double value) { *values++ = static_cast<T>(value); });
    });
    if (row_count != shape[0])
      throw_file_error(file_.get_path(), "changed while it was being read");
  }

  // Calls visit(line) for each row. Spreadsheets write lines such as ",,," below a table; returns
  // the line number of the first of those, or 0.
  template <class Visit>
  int64_t for_each_row(Visit visit) const {
    int64_t first_empty_line = 0;
    for (LineReader lines(file_); lines.advance_line();) {
      if (lines.get_line_number() < layout_.first_line_number) continue;
      if (has_only_empty_cells(lines.get_text())) {
        if (first_empty_line == 0) first_empty_line = lines.get_line_number();
      } else if (first_empty_line != 0) {
        throw_cell_error(file_, first_empty_line, 1, "a row of empty cells; fill it or remove it");
      } else {
        visit(lines);
      }
    }
    return first_empty_line;
  }

  template <class StoreValue>
  void parse_row(const LineReader& line, ValueRange range, StoreValue store_value) const {
    CellTokenizer cell(line.get_text(), layout_.separator);
    while (cell.advance_cell()) {
      double value = 0;
      if (!parse_number(cell.get_text(), range.is_float32(), value)) {
        throw_cell_error(file_, line.get_line_number(), cell.get_column_number(),
                         format_parse_error(cell.get_text()));
      }
      if (!range.contains_value(value)) {
        throw_cell_error(file_, line.get_line_number(), cell.get_column_number(),
                         quote_and_truncate(cell.get_text()) + range.format_range_error());
      }
      if (cell.get_column_number() <= layout_.column_count) store_value(value);
    }
    if (cell.get_column_number() != layout_.column_count)
      throw_ragged_row_error(line.get_line_number(), cell.get_column_number());
  }

  [[noreturn]] void throw_ragged_row_error(int64_t line_number, int64_t cell_count) const {
    reject_ragged_header(file_, layout_);
    throw_cell_error(file_, line_number, std::min(cell_count, layout_.column_count) + 1,
                     "this row has " + std::to_string(cell_count) +
                         (cell_count == 1 ? " value" : " values") + ", but line " +
                         std::to_string(layout_.first_line_number) + " has " +
                         std::to_string(layout_.column_count));
  }

  const InputFile& file_;
  TextLayout layout_;
};

}  // namespace

std::unique_ptr<ArraySource> open_text_grid(const InputFile& file, LabelPolicy label_policy) {
  return std::make_unique<TextGridSource>(file, label_policy);
}

}  // namespace io
