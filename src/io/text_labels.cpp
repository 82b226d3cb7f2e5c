#include "io/text_labels.h"

namespace io {
namespace {

constexpr int64_t kMaxHeaderRank = 4;

LabelSequence summarize_values(const float* values, int64_t count, int64_t stride) {
  LabelSequence sequence;
  for (int64_t i = 0; i < count && !sequence.is_classification_final(); ++i) {
    const float value = values[i * stride];
    sequence.append_cell(value >= 0 && value == std::trunc(value) ? value : NAN);
  }
  return sequence;
}

}  // namespace

void LabelSequence::append_cell(double value) {
  if (length == 0) first_value = value;
  if (length == 1) second_value = value;
  is_consecutive &= first_value <= 1 && value == first_value + static_cast<double>(length);
  product *= value;
  ++length;
}

bool LabelSequence::is_numbering() const {
  return is_consecutive && (first_value == 0 || length >= 3);
}

bool LabelSequence::is_classification_final() const {
  return !is_consecutive && length > kMaxHeaderRank;
}

std::string classify_first_row(const GridSummary& grid) {
  const LabelSequence& row = grid.first_row;
  const auto row_count_below = static_cast<double>(grid.row_count - 1);
  const auto value_count_below = static_cast<double>(grid.value_count_below);
  if (grid.row_count < 2) return "";
  if (row.is_numbering() && !grid.has_column_names) {
    // A header has one cell fewer than the rows if they start with an index.
    const double column_count = value_count_below / row_count_below;
    const auto name_count = static_cast<double>(row.length);
    if (column_count == name_count || column_count == name_count + 1) return "column numbers";
  }
  if (row.length == 1) {
    if (row.first_value == value_count_below) return "the count of the values below";
    if (row.first_value == row_count_below) return "the count of the rows below";
    if (grid.row_count > 2 &&
        row.first_value * grid.first_column.second_value == value_count_below - 1) {
      return "the row count, above the column count";
    }
  } else if (row.length <= kMaxHeaderRank && row.product == value_count_below) {
    return "the shape of the array below";
  }
  return "";
}

bool has_index_column(const GridSummary& grid) {
  return grid.row_count > 1 && grid.first_row.length > 1 && grid.first_column.is_numbering();
}

bool resembles_labels(const float* values, int64_t available_row_count, int64_t row_count,
                      int64_t column_count) {
  const GridSummary grid{summarize_values(values, column_count, 1),
                         summarize_values(values, available_row_count, column_count), row_count,
                         (row_count - 1) * column_count};
  // The rows that are not available may complete a label.
  if (available_row_count < row_count) {
    if (column_count == 1 ? available_row_count == 1 : grid.first_column.is_consecutive)
      return true;
  }
  return has_index_column(grid) || !classify_first_row(grid).empty();
}

}  // namespace io
