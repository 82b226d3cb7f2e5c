#pragma once

#include <stdexcept>

namespace io {

// A file that the user specified cannot be used. The message is one line with the path, the
// location in the file and the reason.
struct FileError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace io
