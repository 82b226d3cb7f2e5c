// Conversions between float32 and IEEE 754 float16.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

namespace io {

inline uint32_t get_bits(float value) { return std::bit_cast<uint32_t>(value); }

// Drops the low `bit_count` bits, rounding to nearest with ties to even.
inline uint32_t round_off_bits(uint32_t bits, int bit_count) {
  return (bits + (1u << (bit_count - 1)) - 1 + (bits >> bit_count & 1)) >> bit_count;
}

// float16 has a sign bit, 5 exponent bits and 10 fraction bits.
inline float convert_from_half(uint16_t bits) {
  const int exponent = (bits >> 10) & 31, fraction = bits & 1023;
  const auto sign = float(1 - 2 * (bits >> 15));
  if (exponent == 31) return sign * (fraction == 0 ? INFINITY : NAN);
  if (exponent == 0) return sign * float(fraction) * 0x1p-24f;
  return sign * float(1024 + fraction) * float(1 << exponent) * 0x1p-25f;
}

inline uint16_t convert_to_half(float value) {
  const float magnitude = std::abs(value);
  const uint32_t magnitude_bits =
      std::isnan(magnitude) ? 0x7e00
      : magnitude >= 65520  ? 0x7c00
      : magnitude < 0x1p-14 ? uint32_t(std::lrint(magnitude * 0x1p24f))
                            : round_off_bits(get_bits(magnitude) - ((127 - 15) << 23), 13);
  return uint16_t((get_bits(value) >> 16 & 0x8000) | magnitude_bits);
}

}  // namespace io
