// Filters an image in bands of rows, as a three-stage pipeline: while one band is filtered, the
// next is read and the previous one is written. Each band is filtered in tiles.
#pragma once

#include <algorithm>
#include <cmath>
#include <future>
#include <vector>

#include "harness/cpu.h"
#include "io/raster/writer.h"
#include "kernels/entropy/window_5x5.h"
#include "tools/local_entropy/filter_backend.h"
#include "tools/local_entropy/image_source.h"
#include "tools/local_entropy/progress_bar.h"
#include "tools/local_entropy/symbol_encoder.h"

namespace local_entropy {

template <class Samples>
class BandPipeline {
 public:
  using Value = Samples::Value;

  BandPipeline(ImageSource<Samples>& source, const Window& window, bool is_symmetric,
               const std::optional<Bins>& bins)
      : source_(source),
        window_(window),
        is_symmetric_(is_symmetric),
        bins_(bins),
        image_height_(source.get_info().get_display_height()),
        image_width_(source.get_info().get_display_width()),
        band_height_(
            std::min(std::max(kTilePixelCount / (image_width_ + window.side), int64_t{window.side}),
                     image_height_)),
        buffer_row_count_(std::min(2 * band_height_ + window.side, image_height_)) {
    ladder::require_host_memory(
        double(image_width_) *
        double(buffer_row_count_ * (sizeof(Value) + 1) + 2 * band_height_ * sizeof(float)));
    values_ = std::make_unique_for_overwrite<Value[]>(buffer_row_count_ * image_width_);
    missing_ = std::make_unique_for_overwrite<uint8_t[]>(buffer_row_count_ * image_width_);
    for (auto& band : output_bands_)
      band = std::make_unique_for_overwrite<float[]>(band_height_ * image_width_);
    // A header that claims more pixels than the file holds then fails before the output is created.
    read_band(0);
  }

  void filter_image(FilterBackend& backend, io::RasterWriter& writer) {
    ProgressBar progress("filtering", image_height_);
    std::future<void> pending_write;
    for (int64_t top = 0; top < image_height_; top += band_height_) {
      std::future<void> pending_read =
          std::async(std::launch::async, [=, this] { read_band(top + band_height_); });
      const int64_t height = std::min(band_height_, image_height_ - top);
      const int64_t width =
          std::max(kTilePixelCount / (band_height_ + window_.side), 8 * int64_t{window_.side});
      float* output = output_bands_[top / band_height_ % 2].get();
      for (int64_t left = 0; left < image_width_; left += width) {
        filter_tile(backend, {top, height}, {left, std::min(width, image_width_ - left)},
                    output + left);
        progress.update_progress(double(top) +
                                 double(height * std::min(left + width, image_width_)) /
                                     double(image_width_));
      }
      pending_read.get();
      if (pending_write.valid()) pending_write.get();
      pending_write =
          std::async(std::launch::async, [=, &writer] { writer.write_rows(output, height); });
      count_saturated_pixels(output, height * image_width_);
    }
    pending_write.get();
  }

  // Whether most windows have almost no repeated value, among more symbols than `bin_count`.
  bool is_saturated(int bin_count) const {
    return max_symbol_count_ > uint32_t(bin_count) && 2 * saturated_count_ > sampled_count_;
  }

 private:
  static constexpr int64_t kTilePixelCount = 1 << 21;

  struct IndexRange {
    int64_t first, count;
  };

  // Samples the output for entropies above 90% of the window's maximum.
  void count_saturated_pixels(const float* entropies, int64_t count) {
    constexpr int64_t kSampleStride = 61;
    const auto threshold = float(0.9 * std::log2(window_.area));
    for (int64_t i = 0; i < count; i += kSampleStride) {
      sampled_count_ += !std::isnan(entropies[i]);
      saturated_count_ += entropies[i] > threshold;
    }
  }

  // Reads up to the last halo row of the band that starts at row `top`, into the circular buffer.
  void read_band(int64_t top) {
    for (; next_input_row_ < std::min(top + band_height_ + window_.centre, image_height_);
         ++next_input_row_) {
      const int64_t offset = next_input_row_ % buffer_row_count_ * image_width_;
      source_.read_row(&values_[offset], &missing_[offset]);
    }
  }

  // Extends `range` by the halo of its windows. Unless the border is symmetric, the result is
  // clipped to the axis, from 0 to `extent`.
  IndexRange add_halo(IndexRange range, int64_t extent) const {
    const int64_t first = range.first - window_.centre;
    const int64_t end = range.first + range.count + window_.side - 1 - window_.centre;
    if (is_symmetric_) return {first, end - first};
    return {std::max<int64_t>(first, 0), std::min(end, extent) - std::max<int64_t>(first, 0)};
  }

  // Maps an index outside the axis into it by symmetric reflection.
  static int64_t reflect_index(int64_t i, int64_t extent) {
    if (i >= 0 && i < extent) return i;
    const int64_t periodic_index = (i % (2 * extent) + 2 * extent) % (2 * extent);
    return std::min(periodic_index, 2 * extent - 1 - periodic_index);
  }

  void filter_tile(FilterBackend& backend, IndexRange output_rows, IndexRange output_columns,
                   float* output) {
    const IndexRange input_rows = add_halo(output_rows, image_height_),
                     input_columns = add_halo(output_columns, image_width_);
    InputRegion<Value> region;
    for (int64_t y = input_rows.first; y < input_rows.first + input_rows.count; ++y) {
      const int64_t offset = reflect_index(y, image_height_) % buffer_row_count_ * image_width_;
      region.rows.push_back({&values_[offset], &missing_[offset]});
    }
    for (int64_t x = input_columns.first; x < input_columns.first + input_columns.count; ++x)
      region.columns.push_back(int(reflect_index(x, image_width_)));
    encoder_.encode_region(region, bins_);
    max_symbol_count_ = std::max(max_symbol_count_, encoder_.get_symbol_count());

    const HostTile tile{.in = encoder_.data(),
                        .rows = int(input_rows.count),
                        .cols = int(input_columns.count),
                        .symbols = encoder_.get_symbol_count(),
                        .top = int(output_rows.first - input_rows.first),
                        .left = int(output_columns.first - input_columns.first),
                        .height = int(output_rows.count),
                        .width = int(output_columns.count),
                        .out = output,
                        .out_stride = image_width_};
    const bool is_5x5_square =
        window_.side == ladder::entropy::kSide && window_.area == ladder::entropy::kMaxCount;
    const bool supports_5x5_kernel = is_5x5_square &&
                                     encoder_.get_symbol_count() <= ladder::entropy::kLevelCount &&
                                     !encoder_.has_missing_pixels();
    supports_5x5_kernel ? backend.run_5x5_kernel(tile) : backend.run_sliding_window(tile);
  }

  ImageSource<Samples>& source_;
  const Window& window_;
  bool is_symmetric_;
  std::optional<Bins> bins_;
  int64_t image_height_, image_width_, band_height_, buffer_row_count_, next_input_row_ = 0;
  // A circular buffer of buffer_row_count_ input rows, and the missing flag of each pixel.
  std::unique_ptr<Value[]> values_;
  std::unique_ptr<uint8_t[]> missing_;
  std::unique_ptr<float[]> output_bands_[2];  // one is filled while the other is written
  SymbolEncoder encoder_;
  uint32_t max_symbol_count_ = 0;
  int64_t sampled_count_ = 0, saturated_count_ = 0;
};

}  // namespace local_entropy
