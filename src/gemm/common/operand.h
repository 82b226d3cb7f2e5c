// The formats that A and B can have, as the host reads and writes them. C is always float32.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

#include "io/half.h"

namespace gemm {

enum class Format { kFloat32, kFloat16, kBfloat16 };

class Float16 {
 public:
  explicit Float16(float value) : bits_(io::convert_to_half(value)) {}
  explicit operator float() const { return io::convert_from_half(bits_); }

 private:
  uint16_t bits_;
};

// The upper half of a float32.
class Bfloat16 {
 public:
  explicit Bfloat16(float value)
      : bits_(std::isnan(value) ? 0x7fc0 : io::round_off_bits(io::get_bits(value), 16)) {}
  explicit operator float() const { return std::bit_cast<float>(uint32_t{bits_} << 16); }

 private:
  uint16_t bits_;
};

}  // namespace gemm
