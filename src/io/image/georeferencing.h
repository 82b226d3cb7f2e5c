#pragma once

#include "io/image/gdal_library.h"
#include "io/raster/raster.h"

namespace io {

// Whether `source` has a geotransform, a coordinate system, ground control points or RPCs.
bool has_georeferencing(const RasterInfo& source);

// Copies the georeferencing of `source` to `destination`, which is in display orientation, so that
// every pixel keeps its map coordinates.
void copy_georeferencing(const RasterInfo& source, GDALDatasetH destination);

}  // namespace io
