#pragma once

#include <bit>
#include <cstdint>
#include <string>

#include "io/input_file.h"
#include "io/message.h"

namespace io {

// Reads the fields of a binary header. A field past the end of the file throws FileError.
struct BinaryReader {
  const InputFile& file;
  std::endian byte_order;

  void require_range(int64_t offset, int64_t byte_count) const {
    if (offset < 0 || byte_count < 0 || offset > file.size() || byte_count > file.size() - offset)
      throw_file_error(file.get_path(),
                       "is truncated or corrupt: its header refers to data past the end");
  }

  std::string read_bytes(int64_t offset, int64_t byte_count) const {
    require_range(offset, byte_count);
    return file.read_string(offset, byte_count);
  }

  int64_t decode_integer(std::string_view bytes) const {
    uint64_t value = 0;
    for (size_t i = 0; i < bytes.size(); ++i)
      value =
          value << 8 | uint8_t(bytes[byte_order == std::endian::big ? i : bytes.size() - 1 - i]);
    return int64_t(value);
  }

  int64_t read_integer(int64_t offset, int byte_count) const {
    return decode_integer(read_bytes(offset, byte_count));
  }
};

}  // namespace io
