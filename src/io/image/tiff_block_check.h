// The integrity checks that GDAL does not make on the strips or tiles (blocks) of a TIFF directory.
#pragma once

#include <future>
#include <stop_token>

#include "io/image/tiff_directory.h"

namespace io {

// libtiff stops inflating a block once it has enough bytes, so it can miss the checksum at the end.
// This inflates every Deflate block to its end, on a separate thread.
class TiffBlockCheck {
 public:
  // The constructor itself throws FileError if a block is missing or extends past the end of the
  // file.
  explicit TiffBlockCheck(const TiffDirectory& directory);
  TiffBlockCheck(const TiffBlockCheck&) = delete;
  TiffBlockCheck& operator=(const TiffBlockCheck&) = delete;
  ~TiffBlockCheck() { stop_source_.request_stop(); }

  // Throws FileError if a checksum is wrong.
  void wait_for_checksums();

 private:
  std::stop_source stop_source_;
  std::future<void> checksums_;
};

}  // namespace io
