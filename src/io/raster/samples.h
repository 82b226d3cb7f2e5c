// Dispatches from a run-time SampleType to a C++ type.
#pragma once

#include <cstring>
#include <string_view>
#include <type_traits>

#include "io/half.h"
#include "io/raster/raster.h"

namespace io {

// Returns the bytes of the sample of `type` that represents the number in `text`, or nullopt if no
// sample does.
std::optional<std::string> encode_sample(std::string_view text, SampleType type);

// Reads the samples of one stored type. Value is that type, or float for float16.
template <class T, bool kIsHalf = false>
struct Samples {
  using Value = T;

  static T get_sample(const Scanline& scanline, int64_t index) {
    std::conditional_t<kIsHalf, uint16_t, T> stored;
    std::memcpy(&stored, scanline.samples + index * scanline.stride, sizeof stored);
    if constexpr (kIsHalf) return convert_from_half(stored);
    return stored;
  }
};

// Returns visit(Samples<...>{}).
template <class Visit>
auto visit_samples(SampleType type, Visit visit) {
  const auto visit_integer_type = [&](auto type_tag) {
    using T = decltype(type_tag);
    return type.kind == 'u' ? visit(Samples<std::make_unsigned_t<T>>{}) : visit(Samples<T>{});
  };
  if (type.kind == 'f') {
    return type.byte_count == 2   ? visit(Samples<float, true>{})
           : type.byte_count == 4 ? visit(Samples<float>{})
                                  : visit(Samples<double>{});
  }
  return type.byte_count == 1   ? visit_integer_type(int8_t{})
         : type.byte_count == 2 ? visit_integer_type(int16_t{})
         : type.byte_count == 4 ? visit_integer_type(int32_t{})
                                : visit_integer_type(int64_t{});
}

}  // namespace io
