// Finds the first row of numbers in a text grid, and rejects a file in which that row is ambiguous.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "io/input_file.h"
#include "io/text_labels.h"

namespace io {

struct TextLayout {
  int64_t first_line_number = 0;  // the line number of the first row of numbers
  int64_t column_count = 0;
  char separator = ' ';
  std::string note;  // describes the skipped lines above first_line_number
  bool has_column_names = false;
  bool keeps_index_column = false;  // true if a comment names it, which marks it as values
};

TextLayout find_text_layout(const InputFile& file);

// Adds the next row to `grid`, assuming that it has layout.columns cells.
void add_row(GridSummary& grid, const TextLayout& layout, std::string_view line);

// Checks for numbers that may be labels. Throws FileError if there are any and `rejects_labels` is
// set; otherwise returns the note on them, if any.
std::string check_labels(const InputFile& file, const TextLayout& layout, const GridSummary& grid,
                         bool rejects_labels);

// For a grid whose rows differ in length or separator: throws FileError if a header is the cause.
void reject_ragged_header(const InputFile& file, const TextLayout& layout);

[[noreturn]] void throw_cell_error(const InputFile& file, int64_t line_number,
                                   int64_t column_number, const std::string& description);

}  // namespace io
