// Writes a tiled float32 GeoTIFF. GDAL's worker threads compress the tiles.
// needs: gdal

#include <cpl_string.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <format>
#include <vector>

#include "io/image/files.h"
#include "io/image/georeferencing.h"
#include "io/image/sidecars.h"
#include "io/message.h"

namespace io {
namespace {

// TIFF requires the sides of a tile to be multiples of 16.
int64_t select_tile_side(int64_t max_side) {
  return std::clamp<int64_t>((max_side + 15) / 16 * 16, 16, 256);
}

// TIFF has no unit but the inch and the centimeter; ImageJ and Bio-Formats read others from the
// description.
void set_resolution(GDALDatasetH dataset, const Resolution& resolution) {
  const auto set_tag = [&](const char* name, const std::string& value) {
    GDALSetMetadataItem(dataset, name, value.c_str(), nullptr);
  };
  const auto& [x, y, unit] = resolution;
  set_tag("TIFFTAG_XRESOLUTION", std::format("{:.9g}", x));
  set_tag("TIFFTAG_YRESOLUTION", std::format("{:.9g}", y));
  set_tag("TIFFTAG_RESOLUTIONUNIT", unit == "inch" ? "2" : unit == "cm" ? "3" : "1");
  if (!unit.empty() && unit != "inch" && unit != "cm")
    set_tag("TIFFTAG_IMAGEDESCRIPTION", "ImageJ=1.11a\nunit=" + unit + "\n");
}

class TiffWriter : public RasterWriter {
 public:
  TiffWriter(OutputFile& file, const RasterInfo& source, const WriterOptions& options)
      : path_(file.get_path()),
        image_height_(source.get_display_height()),
        image_width_(source.get_display_width()),
        tile_height_(select_tile_side(std::min(image_height_, kMaxBufferValues / image_width_))),
        tile_width_(select_tile_side(image_width_)),
        sidecars_(file, source, options),
        tile_(tile_height_ * tile_width_) {
    initialize_gdal();
    const WriteErrorScope errors(path_);
    dataset_ = make_dataset_owner(
        GDALCreate(GDALGetDriverByName("GTiff"),
                   std::filesystem::absolute(file.get_temporary_path()).c_str(), int(image_width_),
                   int(image_height_), 1, GDT_Float32, make_creation_options(options).List()));
    errors.check_status(dataset_ != nullptr);
    GDALSetRasterNoDataValue(GDALGetRasterBand(dataset_.get(), 1), NAN);
    if (const auto resolution = source.get_display_resolution())
      set_resolution(dataset_.get(), *resolution);
    copy_georeferencing(source, dataset_.get());
    row_buffer_.reserve(std::min(tile_height_, image_height_) * image_width_);
  }

  // A band need not end with a row of tiles, so the remaining rows are buffered.
  void write_rows(const float* values, int64_t row_count) override {
    const float* const end = values + row_count * image_width_;
    while (values < end) {
      const int64_t height = std::min(tile_height_, image_height_ - tile_row_index_ * tile_height_);
      const int64_t value_count =
          std::min(height * image_width_ - std::ssize(row_buffer_), end - values);
      if (value_count == height * image_width_) {
        write_tile_row(values, height);
      } else {
        row_buffer_.insert(row_buffer_.end(), values, values + value_count);
        if (std::ssize(row_buffer_) < height * image_width_) return;
        write_tile_row(row_buffer_.data(), height);
        row_buffer_.clear();
      }
      values += value_count;
    }
  }

  void commit_file() override {
    close_output_dataset(dataset_, path_);
    sidecars_.commit_file();
  }

 private:
  static constexpr int64_t kMaxBufferValues = 1 << 24;

  CPLStringList make_creation_options(const WriterOptions& options) const {
    // 4 GiB, less a margin for the tags and for data that does not compress.
    constexpr int64_t kMaxClassicTiffValues = 1'060'000'000;
    const bool is_bigtiff =
        (image_height_ + tile_height_) * (image_width_ + tile_width_) > kMaxClassicTiffValues;
    CPLStringList list;
    list.SetNameValue("TILED", "YES");
    list.SetNameValue("BLOCKXSIZE", std::to_string(tile_width_).c_str());
    list.SetNameValue("BLOCKYSIZE", std::to_string(tile_height_).c_str());
    list.SetNameValue("BIGTIFF", is_bigtiff ? "YES" : "NO");
    list.SetNameValue("COMPRESS", options.tiff_compression.c_str());
    // The low bits of an entropy are noise, so the higher levels take longer for little gain.
    list.SetNameValue("ZLEVEL", "1");
    list.SetNameValue("ZSTD_LEVEL", "1");
    // With both options every tile is stored, but closing a failed output does not write the
    // remaining tiles.
    list.SetNameValue("SPARSE_OK", "YES");
    list.SetNameValue("@WRITE_EMPTY_TILES_SYNCHRONOUSLY", "YES");
    return list;
  }

  // GDALWriteBlock bypasses the block cache, from which the reader's thread could flush a tile.
  void write_tile_row(const float* values, int64_t height) {
    const WriteErrorScope errors(path_);
    for (int64_t left = 0; left < image_width_; left += tile_width_) {
      const int64_t width = std::min(tile_width_, image_width_ - left);
      if (width < tile_width_ || height < tile_height_) std::ranges::fill(tile_, 0.0F);
      for (int64_t y = 0; y < height; ++y)
        std::copy_n(values + y * image_width_ + left, width, &tile_[y * tile_width_]);
      errors.check_status(GDALWriteBlock(GDALGetRasterBand(dataset_.get(), 1),
                                         int(left / tile_width_), int(tile_row_index_),
                                         tile_.data()) == CE_None);
    }
    ++tile_row_index_;
  }

  std::string path_;
  int64_t image_height_, image_width_, tile_height_, tile_width_, tile_row_index_ = 0;
  SidecarTransaction sidecars_;
  Dataset dataset_;
  std::vector<float> row_buffer_, tile_;
};

}  // namespace

std::unique_ptr<RasterWriter> open_tiff_writer(OutputFile& file, const RasterInfo& source,
                                               const WriterOptions& options) {
  if (file.is_stream())
    throw_file_error(file.get_path(), "a TIFF can only be written to a regular file");
  return std::make_unique<TiffWriter>(file, source, options);
}

}  // namespace io
