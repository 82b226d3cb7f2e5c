// needs: gdal

#include <cpl_conv.h>

#include <list>
#include <utility>

#include "io/image/gdal_raster.h"
#include "io/image/readers.h"
#include "io/image/tiff_block_check.h"
#include "io/image/tiff_stack.h"
#include "io/raster/raw_raster.h"

namespace io {
namespace {

using enum TiffTag;

std::string make_directory_prefix(const TiffDirectory& directory) {
  return "GTIFF_DIR:off:" + std::to_string(directory.get_offset()) + ":";
}

Dataset open_plane(const std::string& path, const TiffPlane& plane) {
  const TiffDirectory& directory = plane.directory;
  // Direct I/O reads rows without loading their strip, which may be an entire channel. Splitting
  // decodes a single strip row by row, but restarts whenever the channel changes.
  CPLSetConfigOption("GTIFF_DIRECT_IO", directory.has_uncompressed_strips() ? "YES" : "NO");
  CPLSetConfigOption("GDAL_ENABLE_TIFF_SPLIT", directory.has_separate_planes() ? "NO" : "YES");

  // GDAL would convert these to RGBA, and --channel would not select a stored channel.
  constexpr int kCmyk = 5, kYCbCr = 6, kLab = 8, kOldJpeg = 6, kJpeg = 7;
  const int64_t photometric = directory.read_integer(kPhotometric, 1);
  const int64_t compression = directory.read_integer(kCompression, 1);
  const bool is_raw = photometric == kCmyk || photometric == kLab ||
                      (photometric == kYCbCr && compression != kJpeg && compression != kOldJpeg);
  Dataset dataset = open_dataset(
      path, "GTiff",
      (is_raw ? "GTIFF_RAW:" : "") + (plane.is_default ? "" : make_directory_prefix(directory)));
  CPLSetConfigOption("GTIFF_DIRECT_IO", "NO");  // a mask is opened later, and may be compressed
  return dataset;
}

class TiffRaster : public GdalRaster {
 public:
  TiffRaster(RasterInfo info, int first_channel, const TiffPlane& plane)
      : GdalRaster(std::move(info), first_channel, plane.directory.has_uncompressed_strips()) {
    block_checks_.emplace_back(plane.directory);
    if (!plane.mask) return;
    block_checks_.emplace_back(*plane.mask);
    if (plane.is_default) return;
    mask_dataset_ = open_dataset(path, "GTiff", make_directory_prefix(*plane.mask));
    add_mask(GDALGetRasterBand(mask_dataset_.get(), 1));
    add_note(note, "mask applied");
  }

  void advance_row() override {
    GdalRaster::advance_row();
    if (get_row() < rows - 1) return;
    for (TiffBlockCheck& check : block_checks_) check.wait_for_checksums();
  }

 private:
  std::list<TiffBlockCheck> block_checks_;
  Dataset mask_dataset_;
};

std::unique_ptr<Raster> open_contiguous_plane(RasterInfo info, int first_channel,
                                              const TiffPlane& plane) {
  const TiffDirectory& directory = plane.directory;
  const int64_t sample_count = GDALGetRasterCount(info.gdal_dataset.get());
  if (!directory.has_uncompressed_strips() ||
      (directory.has_separate_planes() && sample_count > 1) ||
      directory.read_integer(kBitsPerSample, 1) != 8 * info.type.byte_count) {
    throw_file_error(info.path, "has fewer planes than its description states");
  }
  const int64_t pixel_bytes = sample_count * info.type.byte_count,
                row_bytes = info.cols * pixel_bytes;
  const BinaryReader& reader = directory.get_reader();
  const int64_t first_offset = directory.read_integer(kStripOffsets, 0);
  if (row_bytes > (reader.file.size() - first_offset) / info.rows / (plane.contiguous_index + 1))
    throw_file_error(info.path, "is truncated: it has fewer planes than its description states");
  const RawLayout layout{first_offset + plane.contiguous_index * info.rows * row_bytes +
                             first_channel * info.type.byte_count,
                         row_bytes, pixel_bytes, reader.byte_order == std::endian::big};
  return std::make_unique<RawRaster>(std::move(info), layout);
}

}  // namespace

std::unique_ptr<Raster> open_tiff(RasterInfo info, const RasterSelection& selection) {
  const InputFile file(info.path);
  const TiffPlane plane = select_tiff_plane(file, selection, info);
  info.gdal_dataset = open_plane(info.path, plane);
  const int first_channel = describe_dataset(info, plane.selection);
  if (plane.contiguous_index > 0)
    return open_contiguous_plane(std::move(info), first_channel, plane);
  return std::make_unique<TiffRaster>(std::move(info), first_channel, plane);
}

}  // namespace io
