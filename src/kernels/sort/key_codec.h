// The order-preserving bit transform that lets an unsigned radix sort handle every key type.
#pragma once

#include <cstdint>

#include "kernels/sort/shape.h"
#include "kernels/support/rounding.h"

namespace ladder::sort {

using Key = uint32_t;  // the bits of a key of any type
constexpr Key kMaxKey = UINT32_MAX;

// Encoded keys compare as unsigned integers. Encoding inverts the sign bit of an int32 or a
// float32, and also the magnitude bits of a negative float32. The default codec is the identity.
class KeyCodec {
 public:
  KeyCodec() = default;
  explicit KeyCodec(KeyType key_type)
      : sign_mask_(key_type == KeyType::kUint32 ? 0 : 0x80000000),
        magnitude_mask_(key_type == KeyType::kFloat32 ? 0x7fffffff : 0) {}

  LADDER_HOST_DEVICE Key encode_key(Key key) const { return key ^ get_inverted_bits(key); }
  LADDER_HOST_DEVICE Key decode_key(Key key) const { return key ^ get_inverted_bits(~key); }

 private:
  LADDER_HOST_DEVICE Key get_inverted_bits(Key key) const {
    return sign_mask_ | (Key(int32_t(key) >> 31) & magnitude_mask_);
  }

  Key sign_mask_ = 0, magnitude_mask_ = 0;
};

// As a template argument, removes the transform from a kernel at compile time.
struct IdentityCodec {
  LADDER_HOST_DEVICE Key encode_key(Key key) const { return key; }
  LADDER_HOST_DEVICE Key decode_key(Key key) const { return key; }
};

}  // namespace ladder::sort
