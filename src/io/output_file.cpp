#include "io/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstring>
#include <utility>

#include "io/message.h"

namespace io {
namespace {

std::string format_write_error() { return std::string("cannot write: ") + std::strerror(errno); }

// Includes the trailing slash; empty if `path` has no directory component.
std::string get_parent_directory(const std::string& path) {
  return path.substr(0, path.rfind('/') + 1);
}

// Unlike realpath, this also follows a link to a file that does not exist yet.
std::string resolve_symlinks(std::string path) {
  constexpr int kMaxLinkCount = 40;
  char link[PATH_MAX];
  for (int link_count = 0; link_count < kMaxLinkCount; ++link_count) {
    const ssize_t length = ::readlink(path.c_str(), link, sizeof link);
    if (length <= 0) break;
    path = link[0] == '/' ? "" : get_parent_directory(path);
    path.append(link, length);
  }
  return path;
}

// Returns stdout or stderr if it writes to `path`, otherwise null. /dev/stdout is a regular file
// after `> log`.
std::FILE* find_stdio_stream(const std::string& path) {
  struct stat file{};
  if (::stat(path.c_str(), &file) != 0) return nullptr;
  for (std::FILE* stream : {stdout, stderr}) {
    struct stat status{};
    if (::fstat(::fileno(stream), &status) != 0) continue;
    if (status.st_dev == file.st_dev && status.st_ino == file.st_ino) return stream;
  }
  return nullptr;
}

}  // namespace

bool is_same_file(const std::string& first_path, const std::string& second_path) {
  struct stat first_status{}, second_status{};
  if (stat(first_path.c_str(), &first_status) != 0 ||
      stat(second_path.c_str(), &second_status) != 0)
    return first_path == second_path;
  return S_ISREG(first_status.st_mode) && first_status.st_dev == second_status.st_dev &&
         first_status.st_ino == second_status.st_ino;
}

OutputFile::OutputFile(std::string path, ExistingFilePolicy policy)
    : path_(std::move(path)), policy_(policy) {
  if (path_.empty()) throw FileError("the output path is empty");
  if (find_stdio_stream(path_) != nullptr) return;
  struct stat status{};
  if (::stat(path_.c_str(), &status) == 0) {
    if (S_ISDIR(status.st_mode)) throw_file_error(path_, "is a directory, not a file");
    if (::access(path_.c_str(), W_OK) != 0) throw_file_error(path_, format_write_error());
    if (!S_ISREG(status.st_mode) || path_.starts_with("/dev/fd/")) return;
    if (policy_ == ExistingFilePolicy::kReject)
      throw_file_error(path_, "already exists; pass --overwrite to replace it");
  } else if (errno != ENOENT) {
    throw_file_error(path_, format_write_error());
  }
  // Verify that the directory is writable, but leave no temporary file while the caller computes.
  target_path_ = resolve_symlinks(path_);
  if (!open_descriptor())
    throw_file_error(path_,
                     errno == ENOENT ? "its directory does not exist" : format_write_error());
  discard_output();
}

OutputFile::~OutputFile() { discard_output(); }

void OutputFile::write_bytes(const void* data, size_t byte_count) {
  if (!open_descriptor()) throw_write_error();
  const char* cursor = static_cast<const char*>(data);
  while (byte_count > 0) {
    const ssize_t written_count = ::write(descriptor_, cursor, byte_count);
    if (written_count < 0 && errno == EINTR) continue;
    if (written_count < 0) throw_write_error();
    cursor += written_count;
    byte_count -= written_count;
  }
}

void OutputFile::commit_file() {
  if (!open_descriptor() || ::close(std::exchange(descriptor_, -1)) != 0) throw_write_error();
  if (temporary_file_ && !rename_to_target(temporary_file_->get_path())) throw_write_error();
  temporary_file_.reset();
  is_closed_ = true;
}

const std::string& OutputFile::get_temporary_path() {
  if (!open_descriptor()) throw_write_error();
  if (!temporary_file_)
    throw std::logic_error(format_file_message(path_, "a stream has no temporary file"));
  return temporary_file_->get_path();
}

// Does nothing if the file is open. On failure, returns false and sets errno.
bool OutputFile::open_descriptor() {
  if (is_closed_)
    throw std::runtime_error(format_file_message(path_, "cannot write: already closed"));
  if (descriptor_ >= 0) return true;
  if (target_path_.empty()) {
    std::FILE* stream = find_stdio_stream(path_);
    if (stream != nullptr) std::fflush(stream);
    descriptor_ = stream != nullptr ? ::dup(::fileno(stream))
                                    : ::open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    return descriptor_ >= 0;
  }

  const std::string path_prefix =
      get_parent_directory(target_path_) + ".partial-" + std::to_string(::getpid()) + "-";
  for (int attempt = 0; descriptor_ < 0; ++attempt) {
    const std::string name = path_prefix + std::to_string(attempt);
    descriptor_ = ::open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor_ < 0 && errno != EEXIST) return false;
    if (descriptor_ >= 0) temporary_file_ = std::make_unique<UnlinkOnSignalGuard>(name);
  }
  // fchmod fails on a file system without permission bits, where the error can be ignored.
  struct stat target_status{};
  if (::stat(target_path_.c_str(), &target_status) == 0)
    ::fchmod(descriptor_, target_status.st_mode & 0777);
  return true;
}

// Under kReject, this fails if the target was created after the constructor's check.
bool OutputFile::rename_to_target(const std::string& temporary_path) const {
  const char *source = temporary_path.c_str(), *destination = target_path_.c_str();
  if (policy_ == ExistingFilePolicy::kReject) {
    if (::renameat2(AT_FDCWD, source, AT_FDCWD, destination, RENAME_NOREPLACE) == 0) return true;
    // The kernel reports EEXIST even if the file system, such as NFS, does not support the flag.
    if (errno == EEXIST) return false;
  }
  return std::rename(source, destination) == 0;
}

void OutputFile::discard_output() {
  if (descriptor_ >= 0) ::close(std::exchange(descriptor_, -1));
  if (temporary_file_) ::unlink(temporary_file_->get_path().c_str());
  temporary_file_.reset();
}

void OutputFile::throw_write_error() {
  const std::string error_message = format_write_error();
  discard_output();
  is_closed_ = true;
  throw std::runtime_error(format_file_message(path_, error_message));
}

}  // namespace io
