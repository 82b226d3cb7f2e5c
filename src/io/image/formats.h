// Recognizes the image formats. GDAL's detection is not used, because a build without GDAL must
// recognize them too, and because it accepts any text file that starts with "dx" or has a .hdr
// sidecar.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "io/input_file.h"

namespace io {

// The only GDAL drivers that are registered.
constexpr std::array<std::string_view, 11> kDriverNames = {
    "GTiff", "PNG", "JPEG", "JP2OpenJPEG", "BMP", "GIF", "WEBP", "PNM", "AAIGrid", "ENVI", "HFA"};
constexpr std::string_view kImageFormats =
    "TIFF, PNG, JPEG, JPEG 2000, BMP, GIF, WebP, binary PGM or PPM, Esri ASCII, ENVI or HFA";

// Returns one of kDriverNames, or an empty string if the file is in none of their formats.
std::string identify_driver(const InputFile& file);

// False for binary data other than .npy, for XML, the text variants of PNM, and GRASS grids.
bool may_be_array(const InputFile& file);

// Whether the extension is that of any image or GIS raster format, supported or not.
bool has_image_extension(const std::string& path);

}  // namespace io
