// The interface for writing a float32 raster in bands of rows.
#pragma once

#include <memory>

#include "io/output_file.h"

namespace io {

class RasterWriter {
 public:
  virtual ~RasterWriter() = default;
  virtual void write_rows(const float* values, int64_t row_count) = 0;
  // Completes the file and commits it.
  virtual void commit_file() = 0;
};

// Writes .npy or text, according to the extension. Throws FileError if the file system has too
// little space.
std::unique_ptr<RasterWriter> open_array_writer(OutputFile& file, int64_t image_height,
                                                int64_t image_width);

}  // namespace io
