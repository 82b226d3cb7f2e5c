// Reads the bands and masks of a GDAL dataset through the Raster interface.
#pragma once

#include <optional>
#include <vector>

#include "io/image/gdal_library.h"
#include "io/raster/raster.h"

namespace io {

// Sets the size, type, selected channels, nodata and geotransform of `info` from its gdal_dataset.
// Returns the index of the first selected channel. Throws FileError.
int describe_dataset(RasterInfo& info, const RasterSelection& selection);

class GdalRaster : public Raster {
 public:
  // `info` must have been initialized by describe_dataset(). `has_direct_io` states that GDAL reads
  // any row without decoding the rest of its block.
  GdalRaster(RasterInfo info, int first_channel, bool has_direct_io = false);

  void advance_row() override;
  Scanline get_scanline(int channel) const override;
  const uint8_t* get_mask_row() const override;

 protected:
  // A pixel is valid only if it is nonzero in `band`.
  void add_mask(GDALRasterBandH band) { masks_.push_back({band}); }
  int get_first_channel() const { return first_channel_; }
  int64_t get_row() const { return row_; }
  // Reads `row_count` rows, from get_row() on, band by band.
  virtual void read_samples(char* samples, int64_t row_count);

 private:
  void find_masks();
  void plan_chunks(bool has_direct_io);
  void read_masks();

  int first_channel_;
  std::vector<int> band_numbers_;  // the bands that are read, 1-based
  GDALDataType buffer_type_;
  // A pixel is valid if, in each group, it is nonzero in some band.
  std::vector<std::vector<GDALRasterBandH>> masks_;
  std::vector<uint8_t> palette_alpha_;  // empty unless the palette has transparent entries
  std::optional<CacheReservation> cache_reservation_;
  std::unique_ptr<char[]> samples_;  // a chunk of rows, band after band
  std::vector<uint8_t> validity_;
  int64_t chunk_capacity_ = 0, chunk_row_count_ = 0, first_chunk_row_ = 0, row_ = -1;
};

}  // namespace io
