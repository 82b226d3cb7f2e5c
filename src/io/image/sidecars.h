// Manages an output image's sidecar files, which GIS programs read with it: world files, masks,
// overviews.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/image/files.h"
#include "io/output_file.h"

namespace io {

// Commits an image together with the .aux.xml that GDAL may have written beside its temporary file,
// and removes the stale sidecars.
class SidecarTransaction {
 public:
  // Throws FileError if an input would be removed, or any file without allows_overwrite, or if
  // the world file of another image would give the output other coordinates than `source` has.
  SidecarTransaction(OutputFile& file, const RasterInfo& source, const WriterOptions& options);
  SidecarTransaction(const SidecarTransaction&) = delete;
  SidecarTransaction& operator=(const SidecarTransaction&) = delete;
  ~SidecarTransaction();

  void commit_file();

 private:
  OutputFile& file_;
  std::vector<std::string> stale_paths_;
  std::optional<UnlinkOnSignalGuard> temporary_sidecar_;  // empty for a stream
};

}  // namespace io
