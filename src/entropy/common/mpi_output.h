// Writes every rank's band into one .npy file with MPI-IO. Unlike plain pwrite, it takes the locks
// that a network file system needs where two ranks write to the same page.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <optional>
#include <string>

#include "entropy/common/mpi_band.h"
#include "entropy/common/mpi_collective.h"
#include "harness/text.h"
#include "io/message.h"
#include "io/npy_header.h"
#include "io/output_file.h"

namespace entropy {

[[noreturn]] inline void throw_write_error(const std::string& path,
                                           const std::string& error_message) {
  throw std::runtime_error(io::format_file_message(path, "cannot write: " + error_message));
}

inline void check_mpi_io(int error_code, const std::string& path) {
  if (error_code == MPI_SUCCESS) return;
  char message[MPI_MAX_ERROR_STRING];
  int length = 0;
  MPI_Error_string(error_code, message, &length);
  throw_write_error(path, message);
}

// Reserves the space where the file system can, because MPI-IO does not report a full disk.
inline void reserve_space(io::OutputFile& file, int64_t byte_count) {
  const int descriptor = open(file.get_temporary_path().c_str(), O_WRONLY | O_CLOEXEC);
  const int error = descriptor < 0 || fallocate(descriptor, 0, 0, byte_count) != 0 ? errno : 0;
  close(descriptor);
  if (error != 0 && error != EOPNOTSUPP) throw_write_error(file.get_path(), std::strerror(error));
}

// The writes are not collective: each band is contiguous, so there is nothing to aggregate.
inline void write_bytes(MPI_File handle, const std::string& path, int64_t offset, const void* data,
                        int64_t byte_count) {
  constexpr int64_t kMaxChunkBytes = 1 << 28;  // MPI's counts are `int`
  for (int64_t start = 0; start < byte_count; start += kMaxChunkBytes) {
    const int chunk_bytes = int(std::min(kMaxChunkBytes, byte_count - start));
    MPI_Status status{};
    check_mpi_io(MPI_File_write_at(handle, offset + start, static_cast<const char*>(data) + start,
                                   chunk_bytes, MPI_BYTE, &status),
                 path);
    // Open MPI reports a failed write as MPI_SUCCESS with a short count.
    int written_bytes = 0;
    MPI_Get_count(&status, MPI_BYTE, &written_bytes);
    if (written_bytes != chunk_bytes)
      throw_write_error(path, "incomplete write; is the disk full?");
  }
}

// Changes the working directory for its lifetime.
class WorkingDirectoryGuard {
 public:
  explicit WorkingDirectoryGuard(const std::filesystem::path& directory) {
    std::filesystem::current_path(directory);
  }
  ~WorkingDirectoryGuard() {
    std::error_code ignored;
    std::filesystem::current_path(previous_directory_, ignored);
  }
  WorkingDirectoryGuard(const WorkingDirectoryGuard&) = delete;
  WorkingDirectoryGuard& operator=(const WorkingDirectoryGuard&) = delete;

 private:
  const std::filesystem::path previous_directory_ = std::filesystem::current_path();
};

// Collective. Fills the temporary file of `file`, which is null except on rank 0 and which the
// caller commits. Throws CollectiveError.
inline void write_bands(io::OutputFile* file, const std::string& path, int64_t total_row_count,
                        Band& band) {
  const std::string header = io::format_npy_header("<f4", {total_row_count, band.cols});
  const auto header_bytes = int64_t(header.size()), row_bytes = int64_t(sizeof(float)) * band.cols;
  char temporary_path[PATH_MAX] = "";
  run_collectively([&] {
    if (!file) return;
    reserve_space(*file, header_bytes + total_row_count * row_bytes);
    file->get_temporary_path().copy(temporary_path, sizeof temporary_path - 1);
  });
  MPI_Bcast(temporary_path, sizeof temporary_path, MPI_CHAR, 0, MPI_COMM_WORLD);
  const std::filesystem::path absolute_path = std::filesystem::absolute(temporary_path);
  const io::UnlinkOnSignalGuard guard(absolute_path);  // by whichever rank mpirun stops first

  // MPI_File_open gets only the file name: Open MPI 4.1 overflows a buffer on a path of about 250
  // bytes, and ROMIO parses the text before a colon as a file system type.
  std::optional<WorkingDirectoryGuard> directory_guard;
  run_collectively([&] {
    // MPI_File_open deadlocks if it fails on only some ranks.
    const int descriptor = open(absolute_path.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor < 0) {
      throw_write_error(path,
                        ladder::format_text("%s on rank %d; all ranks must share its directory",
                                            std::strerror(errno), get_rank()));
    }
    close(descriptor);
    directory_guard.emplace(absolute_path.parent_path());
  });
  MPI_File handle = MPI_FILE_NULL;
  run_collectively([&] {
    check_mpi_io(MPI_File_open(MPI_COMM_WORLD, absolute_path.filename().c_str(), MPI_MODE_WRONLY,
                               MPI_INFO_NULL, &handle),
                 path);
  });
  try {
    run_collectively([&] {
      if (file) write_bytes(handle, path, 0, header.data(), header_bytes);
      write_bytes(handle, path, header_bytes + band.get_first_row() * row_bytes,
                  band.get_local_output(), band.get_row_count() * row_bytes);
    });
    // A network file system may report a failed write only when it is flushed.
    run_collectively([&] { check_mpi_io(MPI_File_sync(handle), path); });
  } catch (const CollectiveError&) {
    MPI_File_close(&handle);
    throw;
  }
  run_collectively([&] { check_mpi_io(MPI_File_close(&handle), path); });
}

}  // namespace entropy
