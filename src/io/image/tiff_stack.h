// Finds a page and channel among the directories of a TIFF, following its OME, ImageJ or tifffile
// description. GDAL does not interpret these.
#pragma once

#include "io/image/tiff_directory.h"

namespace io {

struct TiffPlane {
  TiffDirectory directory;
  std::optional<TiffDirectory> mask;
  // Whether this is what GDAL opens by default: the first directory, with the first mask.
  bool is_default;
  // Nonzero for a plane with no directory, stored this many planes after that of `directory`.
  int64_t contiguous_index;
  RasterSelection selection;  // the remaining selection within the plane
};

// Sets the note, orientation and resolution of `info`. Throws FileError.
TiffPlane select_tiff_plane(const InputFile& file, const RasterSelection& selection,
                            RasterInfo& info);

}  // namespace io
