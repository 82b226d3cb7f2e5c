// Half precision: storage, conversions and scalar arithmetic.
#pragma once

#include <cuda_runtime.h>

struct __half {
  __half() = default;
  __half(double value) : value_(_Float16(value)) {}
  operator float() const { return float(value_); }

 private:
  _Float16 value_;
};

struct alignas(4) __half2 {
  __half x, y;
};

using half = __half;
using half2 = __half2;

inline __half __float2half(float x) { return x; }
inline __half __float2half_rn(float x) { return x; }
inline float __half2float(__half x) { return x; }
inline __half2 __float2half2_rn(float x) { return {x, x}; }
inline __half2 __floats2half2_rn(float x, float y) { return {x, y}; }
inline float2 __half22float2(__half2 pair) { return {pair.x, pair.y}; }
inline __half __hadd(__half a, __half b) { return double(a) + double(b); }
inline __half __hmul(__half a, __half b) { return double(a) * double(b); }
inline __half __hfma(__half a, __half b, __half c) { return double(a) * double(b) + double(c); }
