// The header of a NumPy .npy file: the magic, a version, a length, and a Python dictionary.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "io/input_file.h"
#include "io/values.h"

namespace io {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

struct NpyHeader {
  std::string dtype;  // such as "<f4": byte order, kind and item size
  bool fortran_order = false;
  Shape shape;
  int64_t data_offset = 0;
};

NpyHeader read_npy_header(const InputFile& file);

// Returns the bytes that precede the values in a row-major file.
std::string format_npy_header(const std::string& dtype, const Shape& shape);

// Returns "2, 3" for {2, 3}.
std::string format_integer_list(const Shape& numbers);

}  // namespace io
