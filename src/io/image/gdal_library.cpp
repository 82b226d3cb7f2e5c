// needs: gdal

#include "io/image/gdal_library.h"

#include <cpl_conv.h>
#include <cpl_http.h>
#include <cpl_vsi.h>
#include <omp.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <filesystem>
#include <mutex>
#include <utility>

#include "io/image/formats.h"
#include "io/message.h"

namespace io {
namespace {

// After these warnings and debug messages, the decoder continues with invalid pixel values.
constexpr std::array kCorruptionWarnings = {
    "Corrupt JPEG",         "Premature",  "Improper JPEG",        "Inconsistent progression",
    "Line length mismatch", "Discarding", "incorrect data check", "HFABand: Read of"};

// GDAL's decoder threads report here too.
struct ReadErrorLog {
  std::mutex mutex;
  std::string first_error;
  std::atomic<bool> has_io_error = false;
} read_errors;

void record_read_error(CPLErr severity, CPLErrorNum error_number, const char* text) {
  const std::scoped_lock lock(read_errors.mutex);
  const std::string message = text;
  const auto is_in_message = [&](std::string_view substring) {
    return message.contains(substring);
  };
  const bool is_corrupt = std::ranges::any_of(kCorruptionWarnings, is_in_message);
  if (severity >= CE_Failure && error_number == CPLE_FileIO) read_errors.has_io_error = true;
  if ((severity < CE_Failure && !is_corrupt) || !read_errors.first_error.empty()) return;
  // Keep only the first line, without GDAL's hint about its configuration options.
  read_errors.first_error =
      message.substr(0, std::min(message.find(" (this "), message.find('\n')));
}

// Sidecars are opened with every registered driver, so the driver list of GDALOpenEx is
// insufficient.
void register_drivers() {
  GDALAllRegister();
  for (int index = GDALGetDriverCount(); index-- > 0;) {
    GDALDriverH driver = GDALGetDriver(index);
    if (std::ranges::count(kDriverNames, GDALGetDriverShortName(driver)) > 0) continue;
    GDALDeregisterDriver(driver);
    GDALDestroyDriver(driver);
  }
}

// A sidecar can name any path or URL. /vsimem/ stays because the drivers use it internally.
void disable_nonlocal_access() {
  VSIFilesystemPluginCallbacksStruct* callbacks = VSIAllocFilesystemPluginCallbacksStruct();
  callbacks->open = [](void*, const char*, const char*) -> void* {
    errno = EACCES;
    return nullptr;
  };
  static char** const prefixes = VSIGetFileSystemsPrefixes();  // the handlers keep the pointers
  for (char** prefix = prefixes; *prefix != nullptr; ++prefix) {
    if (std::string_view(*prefix) != "/vsimem/") VSIInstallPluginHandler(*prefix, callbacks);
  }
  VSIInstallPluginHandler("/vsicurl?", callbacks);  // which GDAL omits from the list
  VSIFreeFilesystemPluginCallbacksStruct(callbacks);

  const auto fail_request = [](auto...) {
    auto* result = static_cast<CPLHTTPResult*>(CPLCalloc(1, sizeof(CPLHTTPResult)));
    result->nStatus = 1;
    return result;
  };
  CPLHTTPSetFetchCallback(fail_request, nullptr);
}

void configure_gdal() {
  CPLSetErrorHandler(record_read_error);
  GDALSetCacheMax64(1 << 20);
  CPLSetConfigOption("GDAL_NUM_THREADS", std::to_string(omp_get_max_threads()).c_str());
  CPLSetConfigOption("GDAL_PNG_WHOLE_IMAGE_OPTIM", "NO");     // it skips the CRCs
  CPLSetConfigOption("GDAL_ERROR_ON_LIBJPEG_WARNING", "NO");  // JpegRaster decides
  CPLSetConfigOption("GDAL_JPEG_TO_RGB", "NO");               // --channel selects a CMYK component
  CPLSetConfigOption("AAIGRID_DATATYPE", "Float64");
  CPLSetConfigOption("CPL_DEBUG", "HFABand");  // the only report of a truncated HFA block
  disable_nonlocal_access();
  register_drivers();
}

// Returns the first error since the previous call.
std::string reset_error_log() {
  const std::scoped_lock lock(read_errors.mutex);
  return std::exchange(read_errors.first_error, "");
}

[[noreturn]] void throw_decoding_error(const std::string& path, const std::string& error) {
  throw_file_error(
      path, "cannot be decoded: " +
                (error.empty() ? "it is corrupt, or a variant that GDAL does not read" : error));
}

}  // namespace

void initialize_gdal() {
  static std::once_flag initialization_flag;
  std::call_once(initialization_flag, configure_gdal);
}

Dataset make_dataset_owner(GDALDatasetH handle) {
  return handle != nullptr ? Dataset(handle, GDALClose) : nullptr;
}

Dataset open_dataset(const std::string& path, const std::string& driver,
                     const std::string& prefix) {
  initialize_gdal();
  if (GDALGetDriverByName(driver.c_str()) == nullptr)
    throw_file_error(path,
                     "needs the " + driver + " driver, which this installation of GDAL lacks");
  // An absolute path cannot be mistaken for a connection string.
  const std::string name = prefix + std::filesystem::absolute(path).string();
  const std::array<const char*, 2> drivers = {driver.c_str(), nullptr};
  reset_error_log();
  read_errors.has_io_error = false;
  Dataset dataset = make_dataset_owner(
      GDALOpenEx(name.c_str(), GDAL_OF_RASTER, drivers.data(), nullptr, nullptr));
  const std::string error = reset_error_log();
  if (!dataset || GDALGetRasterCount(dataset.get()) == 0 || read_errors.has_io_error)
    throw_decoding_error(path, error);
  return dataset;
}

void run_checked_read(const std::string& path, const std::function<CPLErr()>& read_pixels) {
  reset_error_log();  // an error in metadata, such as EXIF, does not affect the pixels
  const CPLErr status = read_pixels();
  const std::string error = reset_error_log();
  if (status != CE_None || !error.empty()) throw_decoding_error(path, error);
}

CacheReservation::CacheReservation(int64_t byte_count) : byte_count_(byte_count) {
  GDALSetCacheMax64(GDALGetCacheMax64() + byte_count_);
}

CacheReservation::~CacheReservation() { GDALSetCacheMax64(GDALGetCacheMax64() - byte_count_); }

WriteErrorScope::WriteErrorScope(std::string path) : path_(std::move(path)) {
  const auto record_error = [](CPLErr severity, CPLErrorNum, const char* text) {
    std::string& first_error = *static_cast<std::string*>(CPLGetErrorHandlerUserData());
    const bool is_sidecar_lost = std::string_view(text).contains("Unable to save auxiliary");
    if ((severity >= CE_Failure || is_sidecar_lost) && first_error.empty()) first_error = text;
  };
  CPLPushErrorHandlerEx(record_error, &first_error_);
}

WriteErrorScope::~WriteErrorScope() { CPLPopErrorHandler(); }

void WriteErrorScope::check_status(bool succeeded) const {
  if (succeeded && first_error_.empty()) return;
  throw std::runtime_error(format_file_message(path_, "cannot write: " + first_error_));
}

void close_output_dataset(Dataset& dataset, const std::string& path) {
  const WriteErrorScope errors(path);
  dataset.reset();
  errors.check_status();
}

}  // namespace io
