#include "kernels/api/validation.h"

#include <cinttypes>

#include "kernels/support/errors.h"

namespace ladder::api {
namespace {

// This exceeds any real array, and keeps the byte counts that the plans derive within 64 bits.
constexpr double kMaxArrayBytes = 0x1p48;

uintptr_t get_address(const ArrayArgument& array) {
  return reinterpret_cast<uintptr_t>(array.pointer);
}

void validate_storage(const char* name, const void* pointer, int element_bytes,
                      double element_count) {
  if (element_count == 0) return;
  if (element_count * element_bytes > kMaxArrayBytes) {
    throw InvalidArgumentError(format_text("%s must span at most 2^48 bytes, got %.0f", name,
                                           element_count * element_bytes));
  }
  validate_not_null(name, pointer);
  if (reinterpret_cast<uintptr_t>(pointer) % element_bytes != 0) {
    throw InvalidArgumentError(
        format_text("%s must be aligned to %d bytes, got %p", name, element_bytes, pointer));
  }
}

// Whether the first row of `upper`, which starts at or after `lower`, intersects a row of `lower`.
bool intersects_first_row(const ArrayArgument& lower, const ArrayArgument& upper) {
  const uint64_t offset = get_address(upper) - get_address(lower);
  if (offset >= uint64_t(lower.row_count * lower.pitch_bytes)) return false;
  const int64_t row_index = int64_t(offset) / lower.pitch_bytes;
  const int64_t offset_in_row = int64_t(offset) % lower.pitch_bytes;
  return offset_in_row < lower.row_bytes ||
         (row_index + 1 < lower.row_count && offset_in_row + upper.row_bytes > lower.pitch_bytes);
}

}  // namespace

void validate_not_null(const char* name, const void* pointer) {
  if (!pointer) throw InvalidArgumentError(format_text("%s must not be NULL", name));
}

void validate_range(const char* name, int64_t value, int64_t min_value, int64_t max_value) {
  if (min_value <= value && value <= max_value) return;
  throw InvalidArgumentError(format_text("%s must be from %" PRId64 " to %" PRId64 ", got %" PRId64,
                                         name, min_value, max_value, value));
}

ArrayArgument validate_array(const char* name, const void* pointer, int element_bytes,
                             std::initializer_list<int64_t> extents) {
  double element_count = 1;  // exact up to the limit, and cannot overflow
  for (const int64_t extent : extents) element_count *= double(extent);
  validate_storage(name, pointer, element_bytes, element_count);
  const int64_t bytes = int64_t(element_count) * element_bytes;
  return {name, pointer, 1, bytes, bytes};
}

ArrayArgument validate_matrix(const char* name, const float* pointer, int64_t row_count,
                              int64_t column_count, int64_t leading_dimension) {
  constexpr int kElementBytes = sizeof(float);
  validate_storage(name, pointer, kElementBytes,
                   column_count ? double(row_count) * double(leading_dimension) : 0);
  return {name, pointer, row_count, column_count * kElementBytes,
          leading_dimension * kElementBytes};
}

void validate_no_overlap(const ArrayArgument& output, const ArrayArgument& input) {
  if (output.is_empty() || input.is_empty()) return;
  if (get_address(input) <= get_address(output) ? intersects_first_row(input, output)
                                                : intersects_first_row(output, input)) {
    throw InvalidArgumentError(format_text("%s must not overlap %s, got %p and %p", output.name,
                                           input.name, output.pointer, input.pointer));
  }
}

}  // namespace ladder::api
