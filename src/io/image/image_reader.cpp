// Opens an image with GDAL, and adds the checks and metadata that its driver lacks.
// needs: gdal

#include <cpl_conv.h>

#include <cmath>
#include <filesystem>
#include <utility>

#include "io/image/container_metadata.h"
#include "io/image/files.h"
#include "io/image/gdal_raster.h"
#include "io/image/readers.h"
#include "io/message.h"

namespace io {
namespace {

// Returns the uncompressed size, rounded up to complete blocks.
double count_image_bytes(const RasterInfo& info) {
  GDALRasterBandH band = GDALGetRasterBand(info.gdal_dataset.get(), 1);
  int block_width = 1, block_height = 1;
  GDALGetBlockSize(band, &block_width, &block_height);
  const std::string bits = get_metadata_item(band, "NBITS", "IMAGE_STRUCTURE");
  return std::ceil(double(info.rows) / block_height) * block_height *
         std::ceil(double(info.cols) / block_width) * block_width *
         (bits.empty() ? info.type.byte_count : CPLAtof(bits.c_str()) / 8) *
         GDALGetRasterCount(info.gdal_dataset.get());
}

// GDAL reads the missing part of an ENVI file, or of an HFA spill file (.ige), as zeros.
void validate_raw_size(const RasterInfo& info, const std::string& data_path) {
  const std::string offset = get_metadata_item(info.gdal_dataset.get(), "header_offset", "ENVI");
  std::error_code error;
  const auto byte_count = double(std::filesystem::file_size(data_path, error));
  if (!error && byte_count < CPLAtof(offset.c_str()) + count_image_bytes(info))
    throw_file_error(data_path, "is truncated: its header describes more data than it has");
}

// GDAL reports the resolution in pixels per centimeter.
std::optional<Resolution> read_jpeg2000_resolution(GDALDatasetH dataset) {
  const double x = CPLAtof(get_metadata_item(dataset, "TIFFTAG_XRESOLUTION").c_str());
  const double y = CPLAtof(get_metadata_item(dataset, "TIFFTAG_YRESOLUTION").c_str());
  if (x > 0 && y > 0) return Resolution{x, y, "cm"};
  return {};
}

}  // namespace

std::unique_ptr<Raster> open_image(const std::string& path, const std::string& driver,
                                   const RasterSelection& selection) {
  RasterInfo info;
  info.path = path;
  if (driver == "GTiff") return open_tiff(std::move(info), selection);
  if (driver == "AAIGrid") return open_esri_ascii(std::move(info), selection);

  const ContainerMetadata metadata = read_container_metadata(path, driver);
  info.gdal_dataset = open_dataset(path, driver);
  info.orientation = metadata.orientation;
  info.resolution = driver == "JP2OpenJPEG" ? read_jpeg2000_resolution(info.gdal_dataset.get())
                                            : metadata.resolution;
  info.select_page(selection.page, 1);
  const int first_channel = describe_dataset(info, selection);
  if (driver == "JPEG") return open_jpeg(std::move(info), first_channel);
  if (driver == "ENVI") validate_raw_size(info, path);
  if (driver == "HFA")
    validate_raw_size(info, std::filesystem::path(path).replace_extension(".ige"));
  if (metadata.is_interlaced)
    info.validate_decoder_bytes(count_image_bytes(info), "an interlaced image");
  return std::make_unique<GdalRaster>(std::move(info), first_channel);
}

}  // namespace io
