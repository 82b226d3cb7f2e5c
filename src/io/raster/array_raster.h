// Reads a .npy file or a text grid through the Raster interface.
#pragma once

#include "io/raster/raster.h"

namespace io {

// In a .npy of more than two dimensions, the page indexes the first axis and the channel the last.
std::unique_ptr<Raster> open_array_raster(const std::string& path,
                                          const RasterSelection& selection = {});

}  // namespace io
