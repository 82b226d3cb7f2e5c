#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace io {

// A regular file, open for reading at any offset. Every failure is a FileError.
class InputFile {
 public:
  explicit InputFile(std::string path);
  ~InputFile();
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;

  const std::string& get_path() const { return path_; }
  int64_t size() const { return size_; }

  // Reads exactly `byte_count` bytes.
  void read_bytes(int64_t offset, void* destination, size_t byte_count) const;
  // Reads `max_byte_count` bytes, or fewer if the file ends first.
  std::string read_string(int64_t offset, int64_t max_byte_count) const;

 private:
  std::string path_;
  int descriptor_ = -1;
  int64_t size_ = 0;
};

}  // namespace io
