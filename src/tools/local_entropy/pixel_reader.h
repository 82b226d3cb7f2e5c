// Reads the rows of a raster, in stored order, as one channel of values with missing flags.
#pragma once

#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <type_traits>

#include "io/message.h"
#include "io/raster/samples.h"

namespace local_entropy {

template <class Samples>
class PixelReader {
 public:
  using Value = Samples::Value;

  explicit PixelReader(std::unique_ptr<io::Raster> raster) : raster_(std::move(raster)) {
    if (raster_->nodata.empty()) return;
    if (const auto bytes = io::encode_sample(raster_->nodata, raster_->type))
      nodata_ = Samples::get_sample({bytes->data(), 0}, 0);
    io::add_note(
        raster_->note,
        "nodata " + io::quote_and_truncate(raster_->nodata) +
            (nodata_ ? "" : " is not a " + raster_->type.get_name() + ", so no pixel has it"));
  }

  const io::RasterInfo& get_info() const { return *raster_; }

  // Sets missing[x] to 1 or 0.
  void read_row(Value* values, uint8_t* missing) {
    raster_->advance_row();
    // With a constant stride the loops are vectorized.
    const int64_t stride = raster_->get_scanline(0).stride;
    if (stride == sizeof(Value)) {
      convert_row(values, missing, std::integral_constant<int64_t, sizeof(Value)>());
    } else {
      convert_row(values, missing, stride);
    }
    if (const uint8_t* mask = raster_->get_mask_row()) {
      for (int64_t x = 0, image_width = raster_->cols; x < image_width; ++x)
        missing[x] |= mask[x] == 0;
    }
  }

 private:
  static bool is_finite(Value value) {
    return std::is_integral_v<Value> || std::isfinite(double(value));
  }

  // Rec. 601. An integer result is rounded to nearest, with ties toward positive infinity.
  static Value compute_luma(Value r, Value g, Value b) {
    if constexpr (std::is_floating_point_v<Value>) {
      return r == g && g == b ? r : Value(0.299 * r + 0.587 * g + 0.114 * b);
    } else {
      using Wide = std::conditional_t<sizeof(Value) <= 2, int32_t,
                                      std::conditional_t<sizeof(Value) <= 4, int64_t, __int128>>;
      const Wide sum = Wide{299} * r + Wide{587} * g + Wide{114} * b + 500;
      return Value(sum / 1000 - (sum % 1000 < 0));
    }
  }

  // The predicate has no branch, and its copies of the members cannot alias the output rows.
  auto make_nodata_predicate() const {
    const Value nodata = nodata_.value_or(0);
    if constexpr (std::is_floating_point_v<Value>) {
      const bool is_finite_nodata = nodata_ && std::isfinite(nodata);
      const auto max_error =
          Value(is_finite_nodata ? raster_->nodata_tolerance * std::abs(nodata) : -1);
      return [=](Value value) -> uint8_t { return std::abs(value - nodata) <= max_error; };
    } else {
      return [nodata, has_nodata = nodata_.has_value()](Value value) -> uint8_t {
        return has_nodata & (value == nodata);
      };
    }
  }

  // A color is nodata only if all three of its channels are.
  void convert_row(Value* __restrict values, uint8_t* __restrict missing, auto stride) const {
    const auto make_accessor = [&](int channel) {
      return [stride, samples = raster_->get_scanline(channel).samples](int64_t x) {
        return Samples::get_sample({samples, stride}, x);
      };
    };
    const auto is_nodata = make_nodata_predicate();
    const int64_t image_width = raster_->cols;
    if (!raster_->is_rgb) {
      const auto get_gray = make_accessor(0);
      for (int64_t x = 0; x < image_width; ++x) {
        values[x] = get_gray(x);
        missing[x] = is_nodata(values[x]) | !is_finite(values[x]);
      }
      return;
    }
    const auto get_red = make_accessor(0), get_green = make_accessor(1),
               get_blue = make_accessor(2);
    for (int64_t x = 0; x < image_width; ++x) {
      const Value r = get_red(x), g = get_green(x), b = get_blue(x);
      values[x] = compute_luma(r, g, b);
      missing[x] = (is_nodata(r) & is_nodata(g) & is_nodata(b)) | !is_finite(values[x]);
    }
  }

  std::unique_ptr<io::Raster> raster_;
  std::optional<Value> nodata_;
};

}  // namespace local_entropy
