#include "io/array.h"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <type_traits>
#include <utility>

#include "io/message.h"
#include "io/name.h"
#include "io/npy.h"
#include "io/npy_header.h"
#include "io/text_labels.h"
#include "io/text_writer.h"

namespace io {
namespace {

// Detects the format from the content. The extension only selects the error message.
std::unique_ptr<ArraySource> open_array(const InputFile& file, LabelPolicy label_policy) {
  const std::string& path = file.get_path();
  const std::string prefix = file.read_string(0, 4096);
  if (prefix.starts_with(kNpyMagic)) return open_npy(file);
  if (prefix.empty()) throw_file_error(path, "is empty");
  if (prefix.starts_with("PK\x03\x04")) {
    throw_file_error(path, "is a zip archive (.npz or .xlsx); save one array as .npy or .csv");
  }
  if (get_extension(path) == ".npy")
    throw_file_error(path, "has the extension .npy but lacks the .npy magic bytes");
  if (prefix.starts_with("\xFF\xFE") || prefix.starts_with("\xFE\xFF")) {
    throw_file_error(path, "is UTF-16 text; save it as UTF-8");
  }
  if (prefix.find('\0') != std::string::npos) {
    throw_file_error(path, "is a binary file, not .npy or a UTF-8 text grid");
  }
  return open_text_grid(file, label_policy);
}

template <class T>
std::to_chars_result format_shortest(char* first, char* last, T value) {
  return std::to_chars(first, last, value);
}

template <class T>
std::to_chars_result format_fixed_precision(char* first, char* last, T value) {
  if constexpr (std::is_integral_v<T>) return std::to_chars(first, last, value);
  return std::to_chars(first, last, float(value), std::chars_format::fixed, 5);
}

template <class T>
void print_values(std::FILE* stream, const T* values, const Shape& shape) {
  write_rows(
      values, shape, ' ', format_fixed_precision<T>, [&](const char* text, size_t byte_count) {
        if (std::fwrite(text, 1, byte_count, stream) != byte_count || std::fflush(stream) != 0) {
          throw std::runtime_error(std::string("cannot print: ") + std::strerror(errno));
        }
      });
}

template <class T>
void write_npy(OutputFile& file, const T* values, const Shape& shape) {
  const std::string dtype_kind = std::is_integral_v<T> ? "<u" : "<f";
  const std::string header = format_npy_header(dtype_kind + std::to_string(sizeof(T)), shape);
  file.write_bytes(header.data(), header.size());
  file.write_bytes(values, get_element_count(shape) * sizeof(T));
}

int64_t get_column_count(const Shape& shape) { return shape.empty() ? 1 : shape.back(); }
int64_t get_row_count(const Shape& shape) {
  return get_element_count(shape) / get_column_count(shape);
}

// Whether the first value must be written with a decimal point (3.0), so that the reader detects no
// labels and parses a line such as 1,5 as two values. `values` contains the first
// available_row_count rows.
bool needs_decimal_point(const float* values, int64_t available_row_count, const Shape& shape,
                         char separator) {
  const int64_t row_count = get_row_count(shape), column_count = get_column_count(shape);
  const auto is_integer = [](float value) { return value == std::trunc(value); };
  if (row_count == 1) return false;
  return resembles_labels(values, available_row_count, row_count, column_count) ||
         (separator == ',' && column_count == 2 &&
          std::all_of(values, values + 2 * available_row_count, is_integer));
}

}  // namespace

ArrayReader::ArrayReader(const std::string& path, LabelPolicy label_policy)
    : file_(path), source_(open_array(file_, label_policy)) {}
ArrayReader::~ArrayReader() = default;

const Shape& ArrayReader::get_shape() const { return source_->shape; }
const std::string& ArrayReader::get_note() const { return source_->note; }

void ArrayReader::reject_ambiguous_commas() const {
  if (!source_->has_ambiguous_commas) return;
  throw_file_error(get_path(),
                   "has two columns, or one with decimal or thousands commas; write one number per "
                   "line, with a decimal point");
}

void ArrayReader::read_values(uint8_t* values, uint8_t max_value) const {
  source_->read_values(values, ValueRange::make_integer_range(max_value));
}

void ArrayReader::read_values(uint16_t* values, uint16_t max_value) const {
  source_->read_values(values, ValueRange::make_integer_range(max_value));
}

void ArrayReader::read_values(double* values) const {
  source_->read_values(values, ValueRange::make_float64_range());
}

void ArrayReader::read_values(uint32_t* values) const {
  source_->read_values(values, ValueRange::make_integer_range(UINT32_MAX));
}

void ArrayReader::read_values(float* values) const {
  source_->read_values(values, ValueRange::make_float32_range());
}

void check_array_name(const std::string& path, const char* supported_extensions) {
  const std::string extension = get_extension(path);
  for (const char* unsupported_extension :
       {".png", ".tif", ".tiff", ".jpg", ".jpeg", ".bmp",  ".gif", ".pgm", ".ppm",
        ".pdf", ".npz", ".xlsx", ".xls", ".ods",  ".gz",   ".bz2", ".xz",  ".zip",
        ".mat", ".h5",  ".hdf5", ".pt",  ".pkl",  ".json", ".bin", ".raw", ".parquet"}) {
    if (extension == unsupported_extension) {
      throw_file_error(path, "cannot write " + extension + " files; use " + supported_extensions);
    }
  }
}

void write_array(OutputFile& file, Values values, const Shape& shape) {
  check_array_name(file.get_path());
  if (get_extension(file.get_path()) == ".npy") {
    std::visit([&](auto* typed_values) { write_npy(file, typed_values, shape); }, values);
  } else {
    write_text_rows(file, values, shape, 0, get_row_count(shape));
  }
}

void write_text_rows(OutputFile& file, Values values, const Shape& shape, int64_t first_row,
                     int64_t row_count) {
  const std::string extension = get_extension(file.get_path());
  const char separator = extension == ".csv" ? ',' : extension == ".tsv" ? '\t' : ' ';
  // Integer types get no decimal point: the reader does not reject labels in a grid of integers.
  const auto* float_values = std::get_if<const float*>(&values);
  bool adds_decimal_point = float_values && first_row == 0 &&
                            needs_decimal_point(*float_values, row_count, shape, separator);
  const auto write_chunk = [&](const char* text, size_t byte_count) {
    if (std::exchange(adds_decimal_point, false)) {
      const size_t digit_count =
          std::string_view(text, byte_count).find_first_not_of("-0123456789");
      if (text[digit_count] == separator || text[digit_count] == '\n') {
        const std::string first_value = std::string(text, digit_count) + ".0";
        file.write_bytes(first_value.data(), first_value.size());
        text += digit_count;
        byte_count -= digit_count;
      }
    }
    file.write_bytes(text, byte_count);
  };
  std::visit(
      [&]<class T>(const T* typed_values) {
        write_rows(typed_values, {row_count, get_column_count(shape)}, separator,
                   format_shortest<T>, write_chunk);
      },
      values);
}

void print_array(std::FILE* stream, Values values, const Shape& shape) {
  std::visit([&](auto* typed_values) { print_values(stream, typed_values, shape); }, values);
}

}  // namespace io
