// Reads the metadata that GDAL does not report for PNG, JPEG, WebP, GIF and BMP files.
#pragma once

#include <string>

#include "io/raster/raster.h"

namespace io {

struct ContainerMetadata {
  Orientation orientation;
  std::optional<Resolution> resolution;
  bool is_interlaced = false;  // an interlaced PNG cannot be decoded row by row
};

// Iterates over the file's chunks without decoding pixels. Throws FileError if the file is an
// animation, or ends before its last chunk.
ContainerMetadata read_container_metadata(const std::string& path, const std::string& driver);

}  // namespace io
