// GDAL's global state: its drivers, file systems, block cache and error messages.
#pragma once

#include <gdal.h>

#include <functional>
#include <memory>
#include <string>

namespace io {

using Dataset = std::shared_ptr<void>;  // owns a GDALDatasetH

// Idempotent. Afterwards GDAL opens only local files, and only with kDriverNames.
void initialize_gdal();

Dataset make_dataset_owner(GDALDatasetH handle);

// `prefix` selects a part of the file, as "GTIFF_DIR:2:" does. Throws FileError.
Dataset open_dataset(const std::string& path, const std::string& driver,
                     const std::string& prefix = "");

// Throws FileError if `read_pixels` fails, or makes GDAL report an error or corrupt data.
void run_checked_read(const std::string& path, const std::function<CPLErr()>& read_pixels);

// Raises the limit of the block cache, which is otherwise minimal, during its lifetime.
class CacheReservation {
 public:
  explicit CacheReservation(int64_t byte_count);
  CacheReservation(const CacheReservation&) = delete;
  CacheReservation& operator=(const CacheReservation&) = delete;
  ~CacheReservation();

 private:
  int64_t byte_count_;
};

// Collects this thread's errors separately from those of run_checked_read(), which runs
// concurrently.
class WriteErrorScope {
 public:
  explicit WriteErrorScope(std::string path);
  WriteErrorScope(const WriteErrorScope&) = delete;
  WriteErrorScope& operator=(const WriteErrorScope&) = delete;
  ~WriteErrorScope();

  // Throws std::runtime_error unless `succeeded`, and GDAL has reported no error in this scope.
  void check_status(bool succeeded = true) const;

 private:
  std::string path_, first_error_;
};

// Throws std::runtime_error if the buffered data cannot be written.
void close_output_dataset(Dataset& dataset, const std::string& path);

// Empty if the item is absent.
inline std::string get_metadata_item(GDALMajorObjectH object, const char* name,
                                     const char* domain = nullptr) {
  const char* value = GDALGetMetadataItem(object, name, domain);
  return value != nullptr ? value : "";
}

}  // namespace io
