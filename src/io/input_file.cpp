#include "io/input_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "io/message.h"

namespace io {
namespace {

[[noreturn]] void throw_read_error(const std::string& path) {
  throw_file_error(path, std::string("cannot read: ") + std::strerror(errno));
}

}  // namespace

InputFile::InputFile(std::string path) : path_(std::move(path)) {
  // Call stat first, because opening a FIFO blocks until it has a writer.
  struct stat status{};
  if (::stat(path_.c_str(), &status) != 0) throw_read_error(path_);
  if (S_ISDIR(status.st_mode)) throw_file_error(path_, "is a directory, not a file");
  if (!S_ISREG(status.st_mode))
    throw_file_error(path_, "is a pipe or device; save the data to a file first");
  size_ = status.st_size;
  descriptor_ = ::open(path_.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor_ < 0) throw_read_error(path_);
}

InputFile::~InputFile() { ::close(descriptor_); }

void InputFile::read_bytes(int64_t offset, void* destination, size_t byte_count) const {
  char* cursor = static_cast<char*>(destination);
  while (byte_count > 0) {
    const ssize_t read_count = ::pread(descriptor_, cursor, byte_count, offset);
    if (read_count < 0 && errno == EINTR) continue;
    if (read_count < 0) throw_read_error(path_);
    if (read_count == 0) throw_file_error(path_, "changed while it was being read");
    cursor += read_count;
    offset += read_count;
    byte_count -= read_count;
  }
}

std::string InputFile::read_string(int64_t offset, int64_t max_byte_count) const {
  std::string result(std::clamp<int64_t>(size_ - offset, 0, max_byte_count), '\0');
  read_bytes(offset, result.data(), result.size());
  return result;
}

}  // namespace io
