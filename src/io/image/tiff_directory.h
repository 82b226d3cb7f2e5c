// The tags of a TIFF directory (IFD), for those that GDAL does not report. EXIF has the same
// format.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/image/binary_reader.h"
#include "io/raster/raster.h"

namespace io {

enum class TiffTag : uint16_t {
  kSubfileType = 254,
  kWidth = 256,
  kHeight = 257,
  kBitsPerSample = 258,
  kCompression = 259,
  kPhotometric = 262,
  kFillOrder = 266,
  kDescription = 270,
  kStripOffsets = 273,
  kOrientation = 274,
  kSamplesPerPixel = 277,
  kRowsPerStrip = 278,
  kStripByteCounts = 279,
  kXResolution = 282,
  kYResolution = 283,
  kPlanarConfiguration = 284,
  kResolutionUnit = 296,
  kTileWidth = 322,
  kTileHeight = 323,
  kTileOffsets = 324,
  kTileByteCounts = 325,
  kDepth = 32997,
};

// Every failure is a FileError. The file must outlive the directory.
class TiffDirectory {
 public:
  // The first directory of the TIFF header at `header_offset`.
  explicit TiffDirectory(const InputFile& file, int64_t header_offset = 0);

  TiffDirectory read_directory(int64_t offset) const;
  int64_t get_offset() const { return offset_; }
  int64_t read_next_offset() const;  // 0 after the last directory
  const BinaryReader& get_reader() const { return reader_; }

  // An absent tag has no values.
  std::vector<int64_t> read_integers(TiffTag tag) const;
  int64_t read_integer(TiffTag tag, int64_t default_value) const;
  std::string read_text(TiffTag tag) const;

  Orientation read_orientation() const;
  std::optional<Resolution> read_resolution() const;
  bool has_separate_planes() const { return read_integer(TiffTag::kPlanarConfiguration, 1) == 2; }
  bool has_uncompressed_strips() const;

 private:
  struct Field {
    std::string bytes;
    int integer_bytes = 1;
  };

  void read_entries(int64_t offset);
  Field read_field(TiffTag tag) const;
  int get_entry_count_bytes() const { return offset_bytes_ == 8 ? 8 : 2; }
  int get_entry_bytes() const { return 4 + 2 * offset_bytes_; }

  BinaryReader reader_;
  int64_t header_offset_, offset_ = 0;
  int offset_bytes_;  // 8 in BigTIFF, otherwise 4
  std::string entries_;
};

}  // namespace io
