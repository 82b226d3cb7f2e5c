// Reads the file that --mask specifies.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "io/raster/raster.h"

namespace local_entropy {

// Reads the mask's next row, and sets missing[x] where the mask is 0 or is itself missing.
using MaskFunction = std::function<void(uint8_t* missing)>;

// Throws FileError unless the mask has the size of `image`, and its grid if both are georeferenced.
MaskFunction open_mask(const std::string& path, const io::RasterInfo& image);

}  // namespace local_entropy
