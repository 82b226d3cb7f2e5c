// The formats that need more than GdalRaster. All throw FileError.
#pragma once

#include "io/raster/raster.h"

namespace io {

// `info` has only its path set.
std::unique_ptr<Raster> open_tiff(RasterInfo info, const RasterSelection& selection);
std::unique_ptr<Raster> open_esri_ascii(RasterInfo info, const RasterSelection& selection);

// `info` must have been initialized by describe_dataset().
std::unique_ptr<Raster> open_jpeg(RasterInfo info, int first_channel);

}  // namespace io
