// The types that all array formats share: the shape, the element pointers and the valid value
// range.
#pragma once

#include <cmath>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace io {

using Shape = std::vector<int64_t>;

inline int64_t get_element_count(const Shape& shape) {
  int64_t count = 1;
  for (const int64_t extent : shape) count *= extent;
  return count;
}

// Pointers to the caller's array. Each format is a template over these element types.
using Destination = std::variant<uint8_t*, uint16_t*, uint32_t*, float*, double*>;
using Values = std::variant<const uint8_t*, const uint16_t*, const uint32_t*, const float*>;

// The range of values that are valid in the caller's array.
struct ValueRange {
  bool is_integer;
  double max_value;

  static ValueRange make_integer_range(uint32_t upper_bound) {
    return {true, static_cast<double>(upper_bound)};
  }
  // The bound is the largest double that still rounds to a finite float.
  static ValueRange make_float32_range() { return {false, 0x1.fffffefffffffp127}; }
  // A number beyond double's range is parsed as the largest double.
  static ValueRange make_float64_range() { return {false, 0x1.ffffffffffffep1023}; }

  bool is_float32() const { return max_value == make_float32_range().max_value; }

  bool contains_value(double value) const {
    if (!is_integer) return std::fabs(value) <= max_value || !std::isfinite(value);
    return value >= 0 && value <= max_value && value == static_cast<uint32_t>(value);
  }

  // Returns the text that follows an out-of-range value in an error message.
  std::string format_range_error() const {
    if (!is_integer)
      return is_float32() ? " is too large for float32" : " is too large for float64";
    return " is not an integer from 0 to " + std::to_string(static_cast<uint32_t>(max_value));
  }
};

// The interface of a format's reader. The shape is known on construction, before the values are
// read.
struct ArraySource {
  Shape shape;
  std::string note;
  bool has_ambiguous_commas = false;  // every line has the form 1,5 or 12,345

  virtual ~ArraySource() = default;
  virtual void read_values(Destination destination, ValueRange range) const = 0;
};

}  // namespace io
