// Checks of the C interface's arguments. Each throws InvalidArgumentError, with a message that names
// the parameter and its value.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>

#include "kernels/support/rounding.h"

namespace ladder::api {

// An array argument as rows of bytes. A contiguous array is one row.
struct ArrayArgument {
  const char* name;
  const void* pointer;
  int64_t row_count, row_bytes, pitch_bytes;

  bool is_empty() const { return row_count == 0 || row_bytes == 0; }
};

using ArrayArguments = std::span<const ArrayArgument>;

void validate_not_null(const char* name, const void* pointer);
void validate_range(const char* name, int64_t value, int64_t min_value, int64_t max_value);
inline void validate_extent(const char* name, int64_t value) {
  validate_range(name, value, 0, kMaxExtent);
}

// Both check the size of the array and, unless it is empty, that `pointer` is aligned and not null.
// The extents must not be negative.
ArrayArgument validate_array(const char* name, const void* pointer, int element_bytes,
                             std::initializer_list<int64_t> extents);
ArrayArgument validate_matrix(const char* name, const float* pointer, int64_t row_count,
                              int64_t column_count, int64_t leading_dimension);

// Takes constant time, and never rejects disjoint arrays such as two blocks of one matrix. It finds
// every overlap of two contiguous arrays, and of two matrices with equal leading dimensions.
void validate_no_overlap(const ArrayArgument& output, const ArrayArgument& input);

}  // namespace ladder::api
