// Opens a raster of any format: arrays directly, and images through GDAL if this build has it.
#pragma once

#include <string>
#include <vector>

#include "io/raster/raster.h"
#include "io/raster/writer.h"

namespace io {

struct WriterOptions {
  std::string tiff_compression;          // deflate, zstd or none
  float white_point;                     // the value that a PNG shows as white; 0 is black
  bool allows_overwrite;                 // whether stale sidecars may be removed
  std::vector<std::string> input_paths;  // these, and their sidecars, are never removed
};

// Detects the format from the content. All three functions throw FileError.
std::unique_ptr<Raster> open_raster(const std::string& path, const RasterSelection& selection);

// Rejects a path whose extension denotes a format that this build cannot write.
void validate_output_name(const std::string& path);

// The extension, which must have passed validate_output_name(), selects the format. The output has
// the display size, resolution and georeferencing of `source`.
std::unique_ptr<RasterWriter> open_writer(OutputFile& file, const RasterInfo& source,
                                          const WriterOptions& options);

// Each is null in a build without GDAL.
[[gnu::weak]] std::unique_ptr<Raster> open_image(const std::string& path, const std::string& driver,
                                                 const RasterSelection& selection);
[[gnu::weak]] std::unique_ptr<RasterWriter> open_png_writer(OutputFile& file,
                                                            const RasterInfo& source,
                                                            const WriterOptions& options);
[[gnu::weak]] std::unique_ptr<RasterWriter> open_tiff_writer(OutputFile& file,
                                                             const RasterInfo& source,
                                                             const WriterOptions& options);

}  // namespace io
