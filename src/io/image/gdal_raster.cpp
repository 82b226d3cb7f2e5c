// needs: gdal

#include "io/image/gdal_raster.h"

#include <algorithm>
#include <cfloat>
#include <cstring>
#include <filesystem>
#include <functional>
#include <numeric>
#include <utility>

#include "io/half.h"
#include "io/message.h"

namespace io {
namespace {

GDALRasterBandH get_band(const RasterInfo& info, int channel) {
  return GDALGetRasterBand(info.gdal_dataset.get(), channel + 1);
}

GDALColorInterp get_color(const RasterInfo& info, int channel) {
  if (channel >= GDALGetRasterCount(info.gdal_dataset.get())) return GCI_Undefined;
  return GDALGetRasterColorInterpretation(get_band(info, channel));
}

std::string get_driver_name(const RasterInfo& info) {
  return GDALGetDriverShortName(GDALGetDatasetDriver(info.gdal_dataset.get()));
}

int count_colors(const RasterInfo& info) {
  if (get_color(info, 0) == GCI_RedBand && get_color(info, 1) == GCI_GreenBand &&
      get_color(info, 2) == GCI_BlueBand) {
    return 3;
  }
  const int band_count = GDALGetRasterCount(info.gdal_dataset.get());
  if (band_count == 3 && get_driver_name(info) == "JPEG") return 3;  // libjpeg converts YCbCr
  return band_count == 1 || (band_count == 2 && get_color(info, 1) == GCI_AlphaBand) ||
         get_color(info, 0) == GCI_YCbCr_YBand;
}

// GDAL reports a transparent color of these formats as nodata, but --nodata must not replace it.
bool has_color_key(const RasterInfo& info) {
  const std::string driver = get_driver_name(info);
  return driver == "PNG" || driver == "GIF";
}

// Older versions of GDAL have no types for int8 and float16, and mark them in the metadata.
SampleType get_sample_type(const RasterInfo& info, GDALRasterBandH band) {
  const GDALDataType type = GDALGetRasterDataType(band);
  if (type == GDT_Unknown || GDALDataTypeIsComplex(type))
    throw_file_error(info.path, "has complex samples; save their magnitude or one component");
  const int byte_count = GDALGetDataTypeSizeBytes(type);
  if (GDALDataTypeIsFloating(type))
    return {'f', get_metadata_item(band, "NBITS", "IMAGE_STRUCTURE") == "16" ? 2 : byte_count};
  const bool is_signed = GDALDataTypeIsSigned(type) ||
                         get_metadata_item(band, "PIXELTYPE", "IMAGE_STRUCTURE") == "SIGNEDBYTE";
  return {is_signed ? 'i' : 'u', byte_count};
}

std::string format_nodata(GDALRasterBandH band) {
  int has_nodata = 0;
  const GDALDataType type = GDALGetRasterDataType(band);
  const std::string text =
      type == GDT_Int64     ? format_round_trip(GDALGetRasterNoDataValueAsInt64(band, &has_nodata))
      : type == GDT_UInt64  ? format_round_trip(GDALGetRasterNoDataValueAsUInt64(band, &has_nodata))
      : type == GDT_Float32 ? format_round_trip(float(GDALGetRasterNoDataValue(band, &has_nodata)))
                            : format_round_trip(GDALGetRasterNoDataValue(band, &has_nodata));
  return has_nodata ? text : "";
}

// GDAL ignores a .msk file that it cannot open, and the masked pixels would then be counted.
void validate_mask_sidecar(const RasterInfo& info, int mask_flags) {
  std::error_code error;
  if ((mask_flags & ~GMF_PER_DATASET) == 0 || !std::filesystem::exists(info.path + ".msk", error))
    return;
  throw_file_error(
      info.path + ".msk",
      "cannot be applied as a mask sidecar; remove it, or rename it and pass it as --mask");
}

}  // namespace

int describe_dataset(RasterInfo& info, const RasterSelection& selection) {
  GDALDatasetH dataset = info.gdal_dataset.get();
  info.rows = GDALGetRasterYSize(dataset);
  info.cols = GDALGetRasterXSize(dataset);
  info.validate_size();
  const int channel =
      info.select_channels(selection.channel, GDALGetRasterCount(dataset), count_colors(info));
  GDALRasterBandH band = get_band(info, channel);
  info.type = get_sample_type(info, band);
  if (get_color(info, channel) == GCI_PaletteIndex &&
      get_metadata_item(band, "NBITS", "IMAGE_STRUCTURE") != "1") {
    add_note(info.note, "the symbols are the palette's indices");
  }

  if (!has_color_key(info)) info.nodata = format_nodata(band);
  // Only the masks can express a different value for each channel.
  if (info.is_rgb && (format_nodata(get_band(info, 1)) != info.nodata ||
                      format_nodata(get_band(info, 2)) != info.nodata)) {
    info.nodata.clear();
  }
  if (!selection.nodata.empty()) info.nodata = selection.nodata;
  info.nodata_tolerance = selection.nodata.empty() ? 4 * FLT_EPSILON : 0;  // as in GDAL's mask

  if (GeoTransform transform{}; GDALGetGeoTransform(dataset, transform.data()) == CE_None)
    info.geotransform = transform;
  // Rational polynomial coefficients refer to the stored rows and columns.
  if (!info.orientation.is_identity() && GDALGetMetadata(dataset, "RPC") != nullptr)
    info.orientation = {};
  return channel;
}

GdalRaster::GdalRaster(RasterInfo info, int first_channel, bool has_direct_io)
    : Raster(std::move(info)),
      first_channel_(first_channel),
      buffer_type_(type.kind == 'f' && type.byte_count == 2
                       ? GDT_Float32
                       : GDALGetRasterDataType(get_band(*this, first_channel))) {
  find_masks();
  plan_chunks(has_direct_io);
}

void GdalRaster::find_masks() {
  GDALRasterBandH band = get_band(*this, first_channel_);
  const int flags = GDALGetMaskFlags(band);
  validate_mask_sidecar(*this, flags);

  // The caller's comparison with `nodata` equals a nodata mask, which would read each pixel again.
  const bool is_redundant = flags == GMF_NODATA && !has_color_key(*this) && !nodata.empty();
  if (flags != GMF_ALL_VALID && !is_redundant) {
    add_mask(GDALGetMaskBand(band));
    if (is_rgb && !(flags & GMF_PER_DATASET)) {
      for (const int channel : {1, 2})
        masks_[0].push_back(GDALGetMaskBand(get_band(*this, channel)));
    }
    add_note(note,
             flags & GMF_ALPHA || has_color_key(*this) ? "transparency applied" : "mask applied");
  }

  // GDAL's mask omits the alpha band if there is also nodata or another mask, and unless it is the
  // last of two or four bands of uint8 or uint16.
  const int band_count = GDALGetRasterCount(gdal_dataset.get());
  for (int channel = 1; channel < band_count && !(flags & GMF_ALPHA); ++channel) {
    if (channel == first_channel_ || get_color(*this, channel) != GCI_AlphaBand) continue;
    add_mask(get_band(*this, channel));
    add_note(note, "transparency applied");
    break;
  }

  // It also omits the transparent entries of a palette if there are several.
  GDALColorTableH palette = GDALGetRasterColorTable(band);
  if (palette == nullptr || !has_color_key(*this) || flags == GMF_NODATA) return;
  for (int index = 0; index < std::min(GDALGetColorEntryCount(palette), 256); ++index) {
    if (GDALGetColorEntry(palette, index)->c4 != 0) continue;
    palette_alpha_.resize(256, 255);
    palette_alpha_[index] = 0;
  }
  if (!palette_alpha_.empty()) add_note(note, "transparency applied");
}

// The cache must retain the blocks of a chunk until its masks have been read. Otherwise a tile
// would be decoded several times, and a sequential decoder would restart from the first row.
void GdalRaster::plan_chunks(bool has_direct_io) {
  constexpr int64_t kChunkBytes = 2 << 20, kMaxChunkRows = 1024, kBlockOverheadBytes = 512;
  GDALDatasetH dataset = gdal_dataset.get();
  const int band_count = GDALGetRasterCount(dataset), selected_count = is_rgb ? 3 : 1;
  const bool is_interleaved =
      get_metadata_item(dataset, "INTERLEAVE", "IMAGE_STRUCTURE") == "PIXEL";
  // The mask of a color key depends on the bands that are not selected too.
  const bool reads_all_bands = has_color_key(*this) && band_count == 3;
  band_numbers_.resize(reads_all_bands ? band_count : selected_count);
  std::iota(band_numbers_.begin(), band_numbers_.end(), reads_all_bands ? 1 : first_channel_ + 1);

  int block_width = 0, block_height = 0;
  GDALGetBlockSize(get_band(*this, first_channel_), &block_width, &block_height);
  if (block_width <= 0 || block_height <= 0)
    throw_file_error(path, "is corrupt: its block size is invalid");
  if (has_direct_io) block_height = 1;
  const int64_t sample_bytes = GDALGetDataTypeSizeBytes(buffer_type_);
  const int64_t padded_width = (cols + block_width - 1) / block_width * block_width;
  const int64_t decoded_count = is_interleaved ? band_count : selected_count;
  const int64_t row_bytes = padded_width * sample_bytes * decoded_count;
  validate_decoder_bytes(double(row_bytes) * block_height, "a strip or a row of tiles");

  chunk_capacity_ = std::clamp<int64_t>(kChunkBytes / row_bytes, 1, std::min(rows, kMaxChunkRows));
  if (chunk_capacity_ > block_height) chunk_capacity_ -= chunk_capacity_ % block_height;
  samples_.reset(new char[chunk_capacity_ * cols * sample_bytes * band_numbers_.size()]);
  // A separate alpha band is as large as a color band, and a mask is no larger.
  const int64_t extra_band_count = 2 * std::ssize(masks_);
  cache_reservation_.emplace((chunk_capacity_ + 2 * int64_t{block_height}) *
                             (padded_width * sample_bytes + kBlockOverheadBytes) *
                             (decoded_count + extra_band_count));
}

void GdalRaster::advance_row() {
  if (++row_ < first_chunk_row_ + chunk_row_count_) return;
  first_chunk_row_ = row_;
  chunk_row_count_ = std::min(chunk_capacity_, rows - row_);
  read_samples(samples_.get(), chunk_row_count_);
  if (!masks_.empty() || !palette_alpha_.empty()) read_masks();
}

void GdalRaster::read_samples(char* samples, int64_t row_count) {
  const int width = int(cols), height = int(row_count);
  run_checked_read(path, [&] {
    return GDALDatasetRasterIO(gdal_dataset.get(), GF_Read, 0, int(row_), width, height, samples,
                               width, height, buffer_type_, int(band_numbers_.size()),
                               band_numbers_.data(), 0, 0, 0);
  });
  if (type.byte_count == GDALGetDataTypeSizeBytes(buffer_type_)) return;
  // Narrow float32 back to float16 in place, so that nodata is compared in the stored type.
  for (int64_t i = 0; i < row_count * cols * std::ssize(band_numbers_); ++i) {
    float value = 0;
    std::memcpy(&value, &samples[i * sizeof value], sizeof value);
    const uint16_t bits = convert_to_half(value);
    std::memcpy(&samples[i * sizeof value], &bits, sizeof bits);
  }
}

void GdalRaster::read_masks() {
  const int width = int(cols), height = int(chunk_row_count_);
  const auto read_mask = [&](GDALRasterBandH band) {
    if (GDALGetRasterBandXSize(band) != cols || GDALGetRasterBandYSize(band) != rows)
      throw_file_error(path, "has a mask whose size differs from the image's");
    const auto read_into = [&](void* buffer, GDALDataType buffer_type) {
      run_checked_read(path, [&] {
        return GDALRasterIO(band, GF_Read, 0, int(row_), width, height, buffer, width, height,
                            buffer_type, 0, 0);
      });
    };
    std::vector<uint8_t> mask(chunk_row_count_ * cols);
    if (GDALDataTypeIsFloating(GDALGetRasterDataType(band))) {
      std::vector<float> alpha(mask.size());  // GDT_Byte would round an alpha below 0.5 to 0
      read_into(alpha.data(), GDT_Float32);
      std::ranges::transform(alpha, mask.begin(), [](float value) { return value > 0; });
    } else {
      read_into(mask.data(), GDT_Byte);
    }
    return mask;
  };

  validity_.clear();
  if (!palette_alpha_.empty()) {
    validity_.assign(samples_.get(), samples_.get() + chunk_row_count_ * cols);
    for (uint8_t& index : validity_) index = palette_alpha_[index];
  }
  for (const auto& group : masks_) {
    std::vector<uint8_t> mask = read_mask(group[0]);
    for (size_t i = 1; i < group.size(); ++i)
      std::ranges::transform(mask, read_mask(group[i]), mask.begin(), std::bit_or());
    if (!validity_.empty()) std::ranges::transform(mask, validity_, mask.begin(), std::ranges::min);
    validity_ = std::move(mask);
  }
}

Scanline GdalRaster::get_scanline(int channel) const {
  const int64_t stride = GDALGetDataTypeSizeBytes(buffer_type_);
  const int64_t plane = first_channel_ + channel + 1 - band_numbers_[0];
  return {&samples_[(plane * chunk_row_count_ + row_ - first_chunk_row_) * cols * stride], stride};
}

const uint8_t* GdalRaster::get_mask_row() const {
  return validity_.empty() ? nullptr : &validity_[(row_ - first_chunk_row_) * cols];
}

}  // namespace io
