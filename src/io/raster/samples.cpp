#include "io/raster/samples.h"

#include <charconv>
#include <cmath>
#include <limits>

#include "io/text_syntax.h"

namespace io {

std::optional<std::string> encode_sample(std::string_view text, SampleType type) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  text.remove_suffix(text.size() - (text.find_last_not_of(' ') + 1));
  double number = 0;
  if (!parse_number(text, false, number)) return {};
  const auto get_object_bytes = [](auto value) {
    return std::string(reinterpret_cast<const char*>(&value), sizeof value);
  };

  return visit_samples(type, [&](auto samples) -> std::optional<std::string> {
    using T = decltype(samples)::Value;
    if constexpr (std::is_floating_point_v<T>) {
      // Programs print the largest float with too few digits to round back to it.
      constexpr double kMaxValue = std::numeric_limits<T>::max();
      if (std::abs(std::abs(number) / kMaxValue - 1) < 1e-5)
        number = std::copysign(kMaxValue, number);
      return type.byte_count == 2 ? get_object_bytes(convert_to_half(float(number)))
                                  : get_object_bytes(T(number));
    } else {
      T integer = 0;  // a double cannot represent every 64-bit integer
      const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), integer);
      if (error == std::errc() && end == text.data() + text.size())
        return get_object_bytes(integer);
      const bool is_in_range = number >= double(std::numeric_limits<T>::min()) &&
                               number < double(std::numeric_limits<T>::max()) + 1;
      if (is_in_range && number == std::floor(number)) return get_object_bytes(T(number));
      return {};
    }
  });
}

}  // namespace io
