// The interface of images and 2D arrays, which are read row by row in their stored type.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "io/error.h"

namespace io {

constexpr int64_t kMaxRasterSide = 100'000'000;
// The maximum size of a decoder buffer: a row of tiles, or an entire interlaced or rotated image.
constexpr int64_t kMaxDecoderBytes = int64_t{4} << 30;

struct SampleType {
  char kind;  // 'u', 'i' or 'f', as in NumPy
  int byte_count;

  std::string get_name() const;  // such as uint16
};

// One channel of one row. Its samples are `stride` bytes apart, and need not be aligned.
struct Scanline {
  const char* samples;
  int64_t stride;
};

// The transformation from stored to displayed pixels: the flips first, then the transposition.
struct Orientation {
  bool flips_x = false, flips_y = false, is_transposed = false;

  bool is_identity() const { return !flips_x && !flips_y && !is_transposed; }
};

struct Resolution {
  double x, y;       // pixels per unit
  std::string unit;  // such as inch, cm or micron; empty if only the aspect ratio is known
};

// GDAL's affine map: pixel (x, y) is at (g[0] + x g[1] + y g[2], g[3] + x g[4] + y g[5]).
using GeoTransform = std::array<double, 6>;

// The part of a file to read. Channel and page indices are 0-based.
struct RasterSelection {
  std::optional<int> channel = {};
  std::optional<int64_t> page = {};
  std::string nodata = {};  // unless empty, it overrides the file's nodata value
};

// The selected channel or page does not exist, or the file has several and none is selected.
struct SelectionError : FileError {
  SelectionError(const std::string& path, const std::string& description);
};

// Sizes and coordinates are in stored order; the get_display functions apply the orientation.
struct RasterInfo {
  std::string path;
  int64_t rows = 0, cols = 0;
  SampleType type = {'u', 1};
  bool is_rgb = false;          // whether three channels are selected, rather than one
  std::string nodata;           // a number as text; empty if there is none
  double nodata_tolerance = 0;  // relative; a float this close to nodata is nodata too
  std::string note;             // for the summary
  Orientation orientation;
  std::optional<Resolution> resolution;
  std::optional<GeoTransform> geotransform;
  std::shared_ptr<void> gdal_dataset;  // the source of the other georeferencing; null for an array

  int64_t get_display_height() const { return orientation.is_transposed ? cols : rows; }
  int64_t get_display_width() const { return orientation.is_transposed ? rows : cols; }
  std::optional<Resolution> get_display_resolution() const;
  std::optional<GeoTransform> get_display_geotransform() const;
  // False if `transform` moves a corner of the displayed image by more than half a pixel.
  bool has_display_grid(const GeoTransform& transform) const;

  // These throw FileError. `color_count` is 1 or 3 if the first channels are gray or RGB, and 0 if
  // `channel` is required. The two selections add to the note and return the first index selected.
  void validate_size() const;
  void validate_decoder_bytes(double byte_count, const std::string& buffer_name) const;
  int select_channels(std::optional<int> channel, int64_t channel_count, int color_count);
  int64_t select_page(std::optional<int64_t> page, int64_t page_count);
};

// Every failure is a FileError.
class Raster : public RasterInfo {
 public:
  explicit Raster(RasterInfo info) : RasterInfo(std::move(info)) {}
  virtual ~Raster() = default;

  // Advances to the next row. The first call advances to row 0.
  virtual void advance_row() = 0;
  // `channel` is 0, or 0 to 2 if is_rgb.
  virtual Scanline get_scanline(int channel) const = 0;
  // One byte per pixel, 0 where it is masked or transparent. Null if the raster has no mask.
  virtual const uint8_t* get_mask_row() const { return nullptr; }

  virtual void skip_rows(int64_t row_count) {
    while (row_count-- > 0) advance_row();
  }
};

}  // namespace io
