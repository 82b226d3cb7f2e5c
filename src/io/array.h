// Reads and writes arrays as text grids and NumPy .npy files.
#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>

#include "io/error.h"
#include "io/input_file.h"
#include "io/output_file.h"
#include "io/text_grid.h"
#include "io/values.h"

namespace io {

// The constructor reads the shape and read_values() reads the values, so that the caller can
// validate the size and allocate memory in between. Both may throw FileError.
class ArrayReader {
 public:
  explicit ArrayReader(const std::string& path,
                       LabelPolicy label_policy = LabelPolicy::kRejectBesideDecimals);
  ~ArrayReader();

  const std::string& get_path() const { return file_.get_path(); }
  // A text grid has two dimensions, a NumPy scalar one. No dimension is 0.
  const Shape& get_shape() const;
  // Describes the skipped or ambiguous parts of the file, for the summary; empty if there are none.
  const std::string& get_note() const;
  // For a caller that accepts any shape. Throws FileError if the commas between two columns could
  // be decimal marks or thousands separators.
  void reject_ambiguous_commas() const;

  // Each overload fills `values` in row-major order. For an unsigned element type, every value must
  // be an integer from 0 to `max_value`.
  void read_values(uint8_t* values, uint8_t max_value) const;
  void read_values(uint16_t* values, uint16_t max_value) const;
  void read_values(uint32_t* values) const;
  void read_values(float* values) const;
  void read_values(double* values) const;

 private:
  InputFile file_;
  std::unique_ptr<ArraySource> source_;
};

// Throws FileError if the extension of `path` denotes a format that write_array does not support,
// such as .png.
void check_array_name(const std::string& path,
                      const char* supported_extensions = ".npy, .csv, .tsv or .txt");

// Writes .npy if the file's extension is .npy, otherwise text that round-trips bit for bit. The
// caller commits the file.
void write_array(OutputFile& file, Values values, const Shape& shape);

// Writes rows first_row to first_row + row_count - 1 of a text array of `shape`, from `values`.
void write_text_rows(OutputFile& file, Values values, const Shape& shape, int64_t first_row,
                     int64_t row_count);

// Prints one row per line, with five decimal digits for floats.
void print_array(std::FILE* stream, Values values, const Shape& shape);

}  // namespace io
