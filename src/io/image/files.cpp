#include "io/image/files.h"

#include "io/array.h"
#include "io/image/formats.h"
#include "io/message.h"
#include "io/name.h"
#include "io/raster/array_raster.h"

namespace io {
namespace {

void require_gdal(const std::string& path) {
  if (open_image != nullptr) return;
  throw_file_error(
      path,
      "needs GDAL, which this build lacks: run ./run.sh --setup (or apt install libgdal-dev), "
      "then make tools");
}

bool is_tiff_name(const std::string& path) {
  return get_extension(path) == ".tif" || get_extension(path) == ".tiff";
}

}  // namespace

std::unique_ptr<Raster> open_raster(const std::string& path, const RasterSelection& selection) {
  const InputFile file(path);
  const std::string driver = identify_driver(file);
  if (!driver.empty()) {
    require_gdal(path);
    return open_image(path, driver, selection);
  }
  if (has_image_extension(path) && !may_be_array(file))
    throw_file_error(
        path, "has an image extension, but its content is not " + std::string(kImageFormats));
  return open_array_raster(path, selection);
}

void validate_output_name(const std::string& path) {
  constexpr const char* kSupportedExtensions = ".npy, .tif, .png, .csv, .tsv or .txt";
  if (is_tiff_name(path) || get_extension(path) == ".png") return require_gdal(path);
  if (has_image_extension(path))
    throw_file_error(path,
                     "cannot write " + get_extension(path) + " files; use " + kSupportedExtensions);
  check_array_name(path, kSupportedExtensions);
}

std::unique_ptr<RasterWriter> open_writer(OutputFile& file, const RasterInfo& source,
                                          const WriterOptions& options) {
  if (is_tiff_name(file.get_path())) return open_tiff_writer(file, source, options);
  if (get_extension(file.get_path()) == ".png") return open_png_writer(file, source, options);
  return open_array_writer(file, source.get_display_height(), source.get_display_width());
}

}  // namespace io
