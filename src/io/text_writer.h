// Writes an array as text, one row per line.
#pragma once

#include <cstdint>
#include <string>

#include "io/values.h"

namespace io {

// Each line spans the last axis. `format_value(first, last, value)` has the interface of
// std::to_chars, and `write_chunk(text, byte_count)` receives the text in chunks of about
// kChunkBytes bytes.
template <class T, class FormatValue, class WriteChunk>
void write_rows(const T* values, const Shape& shape, char separator, FormatValue format_value,
                WriteChunk write_chunk) {
  constexpr int kChunkBytes = 1 << 16;
  constexpr int kMaxCellLength = 64;  // the largest float has 39 digits before the decimal point
  std::string buffer(kChunkBytes + kMaxCellLength + 1, '\0');
  char* const begin = buffer.data();
  char* end = begin;
  const int64_t element_count = get_element_count(shape),
                column_count = shape.empty() ? 1 : shape.back();
  for (int64_t row_start = 0; row_start < element_count; row_start += column_count) {
    for (int64_t column = 0; column < column_count; ++column) {
      end = format_value(end, end + kMaxCellLength, values[row_start + column]).ptr;
      *end++ = column + 1 < column_count ? separator : '\n';
      if (end - begin >= kChunkBytes) {
        write_chunk(begin, end - begin);
        end = begin;
      }
    }
  }
  write_chunk(begin, end - begin);
}

}  // namespace io
