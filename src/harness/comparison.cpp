#include "harness/comparison.h"

#include <algorithm>
#include <cinttypes>

#include "harness/text.h"

namespace ladder {

constexpr uint64_t kSampleStream = 1000;  // distinct from the streams that generate inputs

ComparisonIndices::ComparisonIndices(int64_t rows, int64_t cols, int64_t margin,
                                     int64_t sample_count, uint64_t seed)
    : rows_(rows),
      cols_(cols),
      margin_(margin),
      size_(margin >= std::min(rows, cols)
                ? rows * cols
                : std::min(rows * cols, 2 * margin * (rows + cols) + sample_count)),
      random_(seed, kSampleStream) {}

int64_t ComparisonIndices::get_sampled_index(int64_t position) const {
  // Lines 0..margin-1 are the first rows or columns, the others the last.
  const auto get_border_line = [&](int64_t line, int64_t count) {
    return line < margin_ ? line : count - 2 * margin_ + line;
  };
  if (position < 2 * margin_ * cols_)
    return get_border_line(position / cols_, rows_) * cols_ + position % cols_;
  position -= 2 * margin_ * cols_;
  if (position < 2 * margin_ * rows_)
    return position % rows_ * cols_ + get_border_line(position / rows_, cols_);
  return random_.get_integer(rows_ * cols_, position);
}

std::string ComparisonIndices::format_note() const {
  if (!is_sample()) return "";
  return format_text("compared a sample of %" PRId64
                     " with all borders, and checked that the rest were written",
                     size_);
}

std::string ComparisonIndices::format_mismatch(int64_t index, double actual,
                                               double expected) const {
  return format_text("row %" PRId64 ", column %" PRId64 " is %.9g but should be %.9g",
                     index / cols_, index % cols_, actual, expected);
}

}  // namespace ladder
