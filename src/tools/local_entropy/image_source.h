// Reads the rows of an image in display orientation, and marks the pixels that --mask excludes as
// missing.
#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include "harness/cpu.h"
#include "tools/local_entropy/mask.h"
#include "tools/local_entropy/pixel_reader.h"
#include "tools/local_entropy/progress_bar.h"

namespace local_entropy {

template <class Samples>
class ImageSource {
 public:
  using Value = Samples::Value;

  // `mask_path` may be empty.
  ImageSource(std::unique_ptr<io::Raster> raster, const std::string& mask_path)
      : reader_(std::move(raster)) {
    const io::RasterInfo& info = get_info();
    if (!info.orientation.is_identity()) {
      const double byte_count = double(info.rows) * double(info.cols) * (sizeof(Value) + 1);
      info.validate_decoder_bytes(byte_count, "applying its orientation tag");
      ladder::require_host_memory(byte_count);
    }
    if (!mask_path.empty()) apply_mask_row_ = open_mask(mask_path, info);
  }

  const io::RasterInfo& get_info() const { return reader_.get_info(); }

  void read_row(Value* values, uint8_t* missing) {
    if (get_info().orientation.is_identity()) {
      reader_.read_row(values, missing);
    } else {
      if (!values_) read_oriented_image();
      const int64_t width = get_info().get_display_width(), offset = next_row_++ * width;
      std::copy_n(&values_[offset], width, values);
      missing_.empty() ? std::fill_n(missing, width, 0)
                       : std::copy_n(&missing_[offset], width, missing);
    }
    if (apply_mask_row_) apply_mask_row_(missing);
  }

 private:
  // Rows are transposed in blocks, so that each store fills a cache line.
  static constexpr int64_t kBlockRows = 64;

  void read_oriented_image() {
    const int64_t stored_height = get_info().rows, stored_width = get_info().cols;
    values_ = std::make_unique_for_overwrite<Value[]>(stored_height * stored_width);
    std::vector<Value> values(std::min(kBlockRows, stored_height) * stored_width);
    std::vector<uint8_t> missing(values.size());
    ProgressBar progress("reading", double(stored_height));
    for (int64_t top = 0; top < stored_height; top += kBlockRows) {
      const int64_t block_height = std::min(kBlockRows, stored_height - top);
      for (int64_t y = 0; y < block_height; ++y)
        reader_.read_row(&values[y * stored_width], &missing[y * stored_width]);
      store_block(values.data(), top, block_height, values_.get());
      if (std::memchr(missing.data(), 1, block_height * stored_width) != nullptr) {
        missing_.resize(stored_height * stored_width);
        store_block(missing.data(), top, block_height, missing_.data());
      }
      progress.update_progress(double(top + block_height));
    }
  }

  // Copies stored rows `top` to `top + height` to their positions in the displayed image.
  template <class T>
  void store_block(const T* __restrict block, int64_t top, int64_t block_height,
                   T* __restrict image) const {
    const int64_t stored_height = get_info().rows, stored_width = get_info().cols;
    const auto [flips_x, flips_y, is_transposed] = get_info().orientation;
    const int64_t first_y = flips_y ? stored_height - 1 - top : top, y_step = flips_y ? -1 : 1;
    if (!is_transposed) {
      for (int64_t y = 0; y < block_height; ++y, block += stored_width) {
        T* destination = image + (first_y + y * y_step) * stored_width;
        flips_x ? std::reverse_copy(block, block + stored_width, destination)
                : std::copy_n(block, stored_width, destination);
      }
      return;
    }
    for (int64_t x = 0; x < stored_width; ++x) {
      T* destination = image + (flips_x ? stored_width - 1 - x : x) * stored_height + first_y;
      for (int64_t y = 0; y < block_height; ++y)
        destination[y * y_step] = block[y * stored_width + x];
    }
  }

  PixelReader<Samples> reader_;
  MaskFunction apply_mask_row_;
  // The entire image; null if its orientation is the identity.
  std::unique_ptr<Value[]> values_;
  std::vector<uint8_t> missing_;  // empty if no pixel is missing
  int64_t next_row_ = 0;
};

}  // namespace local_entropy
