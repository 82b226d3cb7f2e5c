// Detects numbers in a text grid that may be labels rather than values: column numbers, an index
// column, or a header with the count or the shape. Only a cell that consists of digits can be a
// label, so writing the first value as 3.0 rules out every form.
#pragma once

#include <cmath>
#include <cstdint>
#include <string>

namespace io {

// Summarizes the cells of a row or column. A cell that cannot be a label is appended as NaN.
struct LabelSequence {
  int64_t length = 0;
  double first_value = NAN, second_value = NAN, product = 1;
  bool is_consecutive = true;

  void append_cell(double value);
  // Whether the cells are 0, 1, ... or at least 1, 2, 3.
  bool is_numbering() const;
  // Whether no further cell can change the classification, so that a scan can stop.
  bool is_classification_final() const;
};

struct GridSummary {
  LabelSequence first_row, first_column;
  int64_t row_count = 0;
  int64_t value_count_below = 0;  // in all rows but the first
  bool has_column_names = false;
};

// Returns the kind of header that the first row may be, such as "the shape of the array below", or
// an empty string if it can only be values.
std::string classify_first_row(const GridSummary& grid);

bool has_index_column(const GridSummary& grid);

// Whether a grid of row_count x column_count floats, written in their shortest form, may be parsed
// as having labels. `values` contains its first available_row_count rows.
bool resembles_labels(const float* values, int64_t available_row_count, int64_t row_count,
                      int64_t column_count);

}  // namespace io
