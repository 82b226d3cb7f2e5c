#include "io/npy.h"

#include <algorithm>
#include <cstring>
#include <span>
#include <type_traits>

#include "io/half.h"
#include "io/message.h"
#include "io/npy_header.h"

namespace io {
namespace {

struct NpyBool {
  uint8_t byte;
  explicit operator double() const { return byte != 0; }
};

struct NpyHalf {
  uint16_t bits;
  explicit operator double() const { return convert_from_half(bits); }
};

template <class Stored>
void widen_to_double(const char* bytes, int64_t count, double* values) {
  for (int64_t i = 0; i < count; ++i) {
    Stored stored;
    std::memcpy(&stored, bytes + i * sizeof stored, sizeof stored);
    values[i] = static_cast<double>(stored);
  }
}

struct NpyDtype {
  std::string_view code;
  void (*widen_values)(const char* bytes, int64_t count, double* values);

  int64_t get_item_size() const { return code[1] - '0'; }
  template <class T>
  bool matches_type() const {
    return widen_values == widen_to_double<T>;
  }
};

const NpyDtype kNpyDtypes[] = {
    {"u1", widen_to_double<uint8_t>},  {"i1", widen_to_double<int8_t>},
    {"u2", widen_to_double<uint16_t>}, {"i2", widen_to_double<int16_t>},
    {"u4", widen_to_double<uint32_t>}, {"i4", widen_to_double<int32_t>},
    {"u8", widen_to_double<uint64_t>}, {"i8", widen_to_double<int64_t>},
    {"b1", widen_to_double<NpyBool>},  {"f2", widen_to_double<NpyHalf>},
    {"f4", widen_to_double<float>},    {"f8", widen_to_double<double>},
};

NpyDtype find_npy_dtype(const std::string& path, std::string_view name) {
  const bool has_byte_order = name.find_first_of("<>|=") == 0;
  for (const NpyDtype& dtype : kNpyDtypes) {
    if (dtype.code == name.substr(has_byte_order ? 1 : 0)) return dtype;
  }
  throw_file_error(path,
                   "has dtype " + quote_and_truncate(name) +
                       "; the supported dtypes are integers, bool, float16, float32 and float64");
}

// Converts a linear index of a column-major array of `shape` to the row-major linear index.
int64_t get_row_major_index(int64_t linear_index, const Shape& shape) {
  int64_t result = 0;
  for (size_t axis = 0; axis + 1 < shape.size(); ++axis) {
    result = (result + linear_index % shape[axis]) * shape[axis + 1];
    linear_index /= shape[axis];
  }
  return result + linear_index;
}

// The inner loop has a fixed length so that -O2 vectorizes it.
template <class T>
T find_max_value(const T* values, int64_t count) {
  constexpr int kBlockLength = 256;
  T max_value = 0;
  for (; count >= kBlockLength; count -= kBlockLength, values += kBlockLength) {
    for (int i = 0; i < kBlockLength; ++i)
      max_value = values[i] > max_value ? values[i] : max_value;
  }
  return count == 0 ? max_value : std::max(max_value, std::ranges::max(std::span(values, count)));
}

class NpySource : public ArraySource {
 public:
  explicit NpySource(const InputFile& file)
      : file_(file),
        header_(read_npy_header(file)),
        dtype_(find_npy_dtype(file.get_path(), header_.dtype)),
        is_big_endian_(header_.dtype[0] == '>') {
    shape = header_.shape.empty() ? Shape{1} : header_.shape;
    const std::string shape_description = "its shape (" + format_integer_list(shape) + ")";
    const int64_t available_bytes = file.size() - header_.data_offset;
    int64_t required_bytes = dtype_.get_item_size();
    for (const int64_t extent : shape) {
      if (extent == 0)
        throw_file_error(file.get_path(), "is empty: " + shape_description + " has no elements");
      if (extent > available_bytes / required_bytes) {
        throw_file_error(file.get_path(),
                         "is truncated: " + shape_description + " needs more than the " +
                             std::to_string(available_bytes) + " bytes after the header");
      }
      required_bytes *= extent;
    }
    if (available_bytes > required_bytes)
      note =
          "skipped " + std::to_string(available_bytes - required_bytes) + " bytes after the array";
  }

  void read_values(Destination destination, ValueRange range) const override {
    // Axes of length 1 do not affect the order of the elements.
    Shape extents = shape;
    std::erase(extents, 1);
    std::visit(
        [&](auto* values) {
          if (header_.fortran_order && extents.size() > 1) {
            load_transposed(extents, values, range);
          } else {
            load_elements(0, get_element_count(shape), values, range);
          }
        },
        destination);
  }

 private:
  // The number of elements that are converted at a time; their buffers fit in the CPU cache.
  static constexpr int64_t kChunkLength = 1 << 15;

  // Loads `count` elements, starting at `first_index`, in the file's storage order.
  template <class T>
  void load_elements(int64_t first_index, int64_t count, T* values, ValueRange range) const {
    std::vector<char> bytes;
    std::vector<double> widened;
    for (const int64_t end_index = first_index + count; first_index < end_index;
         first_index += kChunkLength, values += kChunkLength) {
      const int64_t length = std::min(kChunkLength, end_index - first_index);
      if (dtype_.matches_type<T>() && !is_big_endian_) {
        file_.read_bytes(header_.data_offset + first_index * dtype_.get_item_size(), values,
                         length * sizeof(T));
        if (std::is_floating_point_v<T> || range.contains_value(find_max_value(values, length)))
          continue;
      }
      bytes.resize(length * dtype_.get_item_size());
      widened.resize(length);
      decode_chunk(first_index, bytes, widened);
      for (int64_t i = 0; i < length; ++i) {
        const double value = widened[i];
        if (!range.contains_value(value)) throw_range_error(first_index + i, value, range);
        values[i] = static_cast<T>(value);
      }
    }
  }

  void decode_chunk(int64_t first_index, std::vector<char>& bytes,
                    std::vector<double>& widened) const {
    const int64_t item_size = dtype_.get_item_size();
    file_.read_bytes(header_.data_offset + first_index * item_size, bytes.data(), bytes.size());
    if (is_big_endian_) {
      for (auto item = bytes.begin(); item != bytes.end(); item += item_size)
        std::reverse(item, item + item_size);
    }
    dtype_.widen_values(bytes.data(), static_cast<int64_t>(widened.size()), widened.data());
  }

  // Treats the array as a column-major matrix whose columns are the last axis and whose rows are
  // all other axes. Transposing it in tiles keeps both the reads and the writes contiguous.
  template <class T>
  void load_transposed(Shape extents, T* values, ValueRange range) const {
    const int64_t column_count = extents.back();
    extents.pop_back();
    const int64_t row_count = get_element_count(extents);
    // A height of 4096 would map all columns of the tile to the same cache sets.
    const int64_t tile_height = std::min<int64_t>(row_count, 4000);
    const int64_t tile_width = std::max<int64_t>(128, kChunkLength / tile_height);
    std::vector<T> tile(tile_height * tile_width);

    for (int64_t top = 0; top < row_count; top += tile_height) {
      for (int64_t left = 0; left < column_count; left += tile_width) {
        const int64_t height = std::min(tile_height, row_count - top);
        const int64_t width = std::min(tile_width, column_count - left);
        // Complete columns are contiguous in the file, so one read loads all of them.
        const int64_t columns_per_read = height == row_count ? width : 1;
        for (int64_t x = 0; x < width; x += columns_per_read) {
          load_elements((left + x) * row_count + top, height * columns_per_read, &tile[x * height],
                        range);
        }
        for (int64_t y = 0; y < height; ++y) {
          const T* source = &tile[y];
          T* destination = values + get_row_major_index(top + y, extents) * column_count + left;
          for (int64_t x = 0; x < width; ++x) destination[x] = source[x * height];
        }
      }
    }
  }

  [[noreturn]] void throw_range_error(int64_t linear_index, double value, ValueRange range) const {
    if (header_.fortran_order) linear_index = get_row_major_index(linear_index, shape);
    Shape coordinates(shape.size());
    for (size_t axis = shape.size(); axis-- > 0; linear_index /= shape[axis]) {
      coordinates[axis] = linear_index % shape[axis];
    }
    const std::string number = format_round_trip(value);
    throw_file_error(file_.get_path(), "index [" + format_integer_list(coordinates) +
                                           "]: " + number + range.format_range_error());
  }

  const InputFile& file_;
  NpyHeader header_;
  NpyDtype dtype_;
  bool is_big_endian_;
};

}  // namespace

std::unique_ptr<ArraySource> open_npy(const InputFile& file) {
  return std::make_unique<NpySource>(file);
}

}  // namespace io
