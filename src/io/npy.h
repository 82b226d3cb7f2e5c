// Reads the values of a NumPy .npy file, of any numeric dtype, byte order and memory order.
#pragma once

#include <memory>

#include "io/input_file.h"
#include "io/values.h"

namespace io {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
              "'<' in a dtype is assumed to be the native byte order");

// Validates the header against the file's size. `file` must outlive the result.
std::unique_ptr<ArraySource> open_npy(const InputFile& file);

}  // namespace io
