#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "io/error.h"
#include "io/stop_signals.h"

namespace io {

// Whether both paths refer to the same regular file, or will once it is created.
bool is_same_file(const std::string& first_path, const std::string& second_path);

// Whether an OutputFile may replace a regular file. kReject is for programs that have --overwrite.
enum class ExistingFilePolicy { kReplace, kReject };

// Writes a file atomically: `path` is unchanged until commit_file(). A device or pipe cannot be
// replaced by a rename, so it receives each write directly.
class OutputFile {
 public:
  // Throws FileError if `path` cannot be written.
  explicit OutputFile(std::string path, ExistingFilePolicy policy = ExistingFilePolicy::kReplace);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  const std::string& get_path() const { return path_; }
  // Both throw std::runtime_error on failure, after which the file cannot be committed.
  void write_bytes(const void* data, size_t byte_count);
  void commit_file();

  // Returns the path of the file that contains the data until commit_file(), so that a library or
  // another process can write to it. is_stream() must be false.
  const std::string& get_temporary_path();
  bool is_stream() const { return target_path_.empty(); }

 private:
  bool open_descriptor();
  bool rename_to_target(const std::string& temporary_path) const;
  void discard_output();
  [[noreturn]] void throw_write_error();

  std::string path_;
  ExistingFilePolicy policy_;
  std::string target_path_;  // the file that commit_file() replaces; empty for a device or pipe
  // In the target's directory; exists from the first write until commit_file().
  std::unique_ptr<UnlinkOnSignalGuard> temporary_file_;
  int descriptor_ = -1;
  bool is_closed_ = false;
};

}  // namespace io
