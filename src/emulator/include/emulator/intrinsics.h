// CUDA's device functions: synchronization, warp operations, atomics, and arithmetic.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <type_traits>

#include "entry_points.h"

// ---- Barriers and fences ------------------------------------------------------------------------

// The optimizer may duplicate a call, so a barrier is identified by its line, not by its address.
#define EMULATOR_CALLER emulator::SourceLine caller = {__builtin_FILE(), __builtin_LINE()}

EMULATOR_INLINE void __syncthreads(EMULATOR_CALLER) { emulator::synchronize_block(false, caller); }
EMULATOR_INLINE int __syncthreads_count(int predicate, EMULATOR_CALLER) {
  return emulator::synchronize_block(predicate, caller);
}
EMULATOR_INLINE int __syncthreads_or(int predicate, EMULATOR_CALLER) {
  return emulator::synchronize_block(predicate, caller) > 0;
}
EMULATOR_INLINE int __syncthreads_and(int predicate, EMULATOR_CALLER) {
  return emulator::synchronize_block(!predicate, caller) == 0;
}
EMULATOR_INLINE void __syncwarp(unsigned mask = ~0u) {
  emulator::run_warp_operation(emulator::WarpOperation::kBarrier, mask, 0);
}
inline void __threadfence_block() { emulator::fence_memory(false); }
inline void __threadfence() { emulator::fence_memory(true); }
inline void __threadfence_system() { emulator::fence_memory(true); }
inline void __nanosleep(unsigned) { emulator::yield_thread(); }
[[noreturn]] inline void __trap() { std::abort(); }
long long clock64();

// Kernels run one after another, so programmatic dependent launch has no effect.
inline void cudaTriggerProgrammaticLaunchCompletion() {}
inline void cudaGridDependencySynchronize() {}

// ---- Warp operations ----------------------------------------------------------------------------

namespace emulator {

template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 8, uint64_t,
                                  std::conditional_t<sizeof(T) == 4, uint32_t, uint16_t>>;

// The type that CUDA's overloads take for an argument of type T.
template <class T>
using Promoted = std::conditional_t<std::is_integral_v<T> && sizeof(T) < 4, int, T>;

template <class T>
EMULATOR_INLINE T shuffle_value(unsigned mask, T value, int source_lane) {
  return std::bit_cast<T>(BitsOf<T>(run_warp_operation(
      WarpOperation::kShuffle, mask, std::bit_cast<BitsOf<T>>(value), source_lane)));
}

}  // namespace emulator

template <class T>
EMULATOR_INLINE auto __shfl_sync(unsigned mask, T value, int source_lane, int width = 32) {
  const int source = (emulator::lane_index & -width) | (source_lane & (width - 1));
  return emulator::shuffle_value<emulator::Promoted<T>>(mask, value, source);
}
template <class T>
EMULATOR_INLINE auto __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = 32) {
  const unsigned lane = emulator::lane_index, source = lane % width >= delta ? lane - delta : lane;
  return emulator::shuffle_value<emulator::Promoted<T>>(mask, value, source);
}
template <class T>
EMULATOR_INLINE auto __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = 32) {
  const unsigned lane = emulator::lane_index;
  const unsigned source = lane % width + delta < unsigned(width) ? lane + delta : lane;
  return emulator::shuffle_value<emulator::Promoted<T>>(mask, value, source);
}
template <class T>
EMULATOR_INLINE auto __shfl_xor_sync(unsigned mask, T value, int lane_mask, int width = 32) {
  const int lane = emulator::lane_index, partner = lane ^ (lane_mask & 31);
  const int source = partner <= (lane | (width - 1)) ? partner : lane;
  return emulator::shuffle_value<emulator::Promoted<T>>(mask, value, source);
}

EMULATOR_INLINE unsigned __ballot_sync(unsigned mask, int predicate) {
  return emulator::run_warp_operation(emulator::WarpOperation::kOr, mask,
                                      int64_t{predicate != 0} << emulator::lane_index);
}
EMULATOR_INLINE int __any_sync(unsigned mask, int predicate) {
  return __ballot_sync(mask, predicate) != 0;
}
EMULATOR_INLINE int __all_sync(unsigned mask, int predicate) {
  return __ballot_sync(mask, !predicate) == 0;
}
EMULATOR_INLINE unsigned __activemask(EMULATOR_CALLER) { return emulator::get_active_mask(caller); }

template <class T>
EMULATOR_INLINE unsigned __match_any_sync(unsigned mask, T value) {
  using Value = emulator::Promoted<T>;
  return emulator::run_warp_operation(emulator::WarpOperation::kMatch, mask,
                                      std::bit_cast<emulator::BitsOf<Value>>(Value(value)));
}

#define EMULATOR_DEFINE_REDUCTION(name, operation)                                        \
  template <class T>                                                                      \
    requires std::is_integral_v<T> && (sizeof(T) <= 4)                                    \
  EMULATOR_INLINE emulator::Promoted<T> name(unsigned mask, T value) {                    \
    return emulator::run_warp_operation(emulator::WarpOperation::operation, mask, value); \
  }
EMULATOR_DEFINE_REDUCTION(__reduce_add_sync, kAdd)
EMULATOR_DEFINE_REDUCTION(__reduce_min_sync, kMin)
EMULATOR_DEFINE_REDUCTION(__reduce_max_sync, kMax)
EMULATOR_DEFINE_REDUCTION(__reduce_and_sync, kAnd)
EMULATOR_DEFINE_REDUCTION(__reduce_or_sync, kOr)
EMULATOR_DEFINE_REDUCTION(__reduce_xor_sync, kXor)

// ---- Atomics ------------------------------------------------------------------------------------

namespace emulator {

// One CUDA thread runs at a time, so an ordinary read and write are atomic.
template <class T>
[[gnu::no_sanitize("thread"), gnu::noipa]] T load_unchecked(const T* address) {
  return *address;
}
template <class T>
[[gnu::no_sanitize("thread"), gnu::noipa]] void store_unchecked(T* address, T value) {
  *address = value;
}

}  // namespace emulator

#define EMULATOR_DEFINE_ATOMIC(name, reads_value, new_value)                   \
  template <class T>                                                           \
  EMULATOR_INLINE T name(T* address, std::type_identity_t<T> value) {          \
    emulator::check_atomic(address, sizeof(T), reads_value);                   \
    const T old = emulator::load_unchecked(address);                           \
    emulator::store_unchecked<T>(address, new_value);                          \
    return old;                                                                \
  }                                                                            \
  template <class T>                                                           \
  EMULATOR_INLINE T name##_block(T* address, std::type_identity_t<T> value) {  \
    return name(address, value);                                               \
  }                                                                            \
  template <class T>                                                           \
  EMULATOR_INLINE T name##_system(T* address, std::type_identity_t<T> value) { \
    return name(address, value);                                               \
  }
EMULATOR_DEFINE_ATOMIC(atomicAdd, true, old + value)
EMULATOR_DEFINE_ATOMIC(atomicSub, true, old - value)
EMULATOR_DEFINE_ATOMIC(atomicExch, false, value)
EMULATOR_DEFINE_ATOMIC(atomicMin, true, value < old ? value : old)
EMULATOR_DEFINE_ATOMIC(atomicMax, true, value > old ? value : old)
EMULATOR_DEFINE_ATOMIC(atomicInc, true, old >= value ? 0 : old + 1)
EMULATOR_DEFINE_ATOMIC(atomicDec, true, old == 0 || old > value ? value : old - 1)
EMULATOR_DEFINE_ATOMIC(atomicAnd, true, (old & value))
EMULATOR_DEFINE_ATOMIC(atomicOr, true, old | value)
EMULATOR_DEFINE_ATOMIC(atomicXor, true, old ^ value)

template <class T>
EMULATOR_INLINE T atomicCAS(T* address, std::type_identity_t<T> expected,
                            std::type_identity_t<T> value) {
  emulator::check_atomic(address, sizeof(T), true);
  const T old = emulator::load_unchecked(address);
  if (old == expected) emulator::store_unchecked(address, value);
  return old;
}

// ---- Loads, stores and addresses ----------------------------------------------------------------

#define EMULATOR_DEFINE_LOAD(name)           \
  template <class T>                         \
  EMULATOR_INLINE T name(const T* address) { \
    return *address;                         \
  }
#define EMULATOR_DEFINE_STORE(name)                                      \
  template <class T>                                                     \
  EMULATOR_INLINE void name(T* address, std::type_identity_t<T> value) { \
    *address = value;                                                    \
  }
EMULATOR_DEFINE_LOAD(__ldg)
EMULATOR_DEFINE_LOAD(__ldca)
EMULATOR_DEFINE_LOAD(__ldcg)
EMULATOR_DEFINE_LOAD(__ldcs)
EMULATOR_DEFINE_LOAD(__ldlu)
EMULATOR_DEFINE_LOAD(__ldcv)
EMULATOR_DEFINE_STORE(__stwb)
EMULATOR_DEFINE_STORE(__stcg)
EMULATOR_DEFINE_STORE(__stcs)
EMULATOR_DEFINE_STORE(__stwt)

// A 32-bit shared address is relative to 1 GiB below the dynamic shared memory, which keeps those of
// the static variables positive too.
inline size_t __cvta_generic_to_shared(const void* pointer) {
  return uintptr_t(pointer) - uintptr_t(emulator::dynamic_shared_memory) + (1 << 30);
}
inline void* __cvta_shared_to_generic(size_t address) {
  return reinterpret_cast<void*>(uintptr_t(emulator::dynamic_shared_memory) + address - (1 << 30));
}

// ---- Integer arithmetic -------------------------------------------------------------------------

namespace emulator {

template <class T>
concept Number = std::is_arithmetic_v<T> || std::is_enum_v<T>;

// The dot product of the `kCount` fields of `a` with as many bytes of `b`, added to `sum`.
template <int kCount, class T>
T add_dot_product(T a, T b, T sum) {
  constexpr int kBits = 32 / kCount;
  for (int i = 0; i < kCount; ++i) {
    sum += (T(a << (32 - kBits * (i + 1))) >> (32 - kBits)) * (T(b << (24 - 8 * i)) >> 24);
  }
  return sum;
}

}  // namespace emulator

// As fmin and fmax do, these return the other operand if one is NaN.
template <emulator::Number A, emulator::Number B>
constexpr auto min(A a, B b) {
  const decltype(a + b) x = a, y = b;
  return y < x || x != x ? y : x;
}
template <emulator::Number A, emulator::Number B>
constexpr auto max(A a, B b) {
  const decltype(a + b) x = a, y = b;
  return y > x || x != x ? y : x;
}
inline unsigned umin(unsigned a, unsigned b) { return min(a, b); }
inline unsigned umax(unsigned a, unsigned b) { return max(a, b); }

inline int __popc(unsigned x) { return std::popcount(x); }
inline int __popcll(unsigned long long x) { return std::popcount(x); }
inline int __clz(int x) { return std::countl_zero(unsigned(x)); }
inline int __clzll(long long x) { return std::countl_zero(uint64_t(x)); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline unsigned __brev(unsigned x) {
  unsigned reversed = 0;
  for (int bit = 0; bit < 32; ++bit) reversed |= (x >> bit & 1) << (31 - bit);
  return reversed;
}
inline int __mul24(int a, int b) { return int64_t{a << 8 >> 8} * (b << 8 >> 8); }
inline unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
inline int __mulhi(int a, int b) { return int64_t{a} * b >> 32; }
inline unsigned __umulhi(unsigned a, unsigned b) { return uint64_t{a} * b >> 32; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return __uint128_t{a} * b >> 64;
}
inline unsigned __sad(int a, int b, unsigned sum) { return sum + max(a, b) - min(a, b); }
inline unsigned __usad(unsigned a, unsigned b, unsigned sum) { return sum + max(a, b) - min(a, b); }
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return (uint64_t{high} << 32 | low) >> shift % 32;
}
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return (uint64_t{high} << 32 | low) << shift % 32 >> 32;
}
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  const uint64_t bytes = uint64_t{high} << 32 | low;
  unsigned result = 0;
  for (int i = 0; i < 4; ++i) result |= (bytes >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
  return result;
}
inline int __dp4a(int a, int b, int sum) { return emulator::add_dot_product<4>(a, b, sum); }
inline int __dp2a_lo(int a, int b, int sum) { return emulator::add_dot_product<2>(a, b, sum); }
inline int __dp2a_hi(int a, int b, int sum) { return __dp2a_lo(a, b >> 16, sum); }
inline unsigned __dp4a(unsigned a, unsigned b, unsigned sum) {
  return emulator::add_dot_product<4>(a, b, sum);
}
inline unsigned __dp2a_lo(unsigned a, unsigned b, unsigned sum) {
  return emulator::add_dot_product<2>(a, b, sum);
}
inline unsigned __dp2a_hi(unsigned a, unsigned b, unsigned sum) {
  return __dp2a_lo(a, b >> 16, sum);
}

// ---- Floating-point arithmetic ------------------------------------------------------------------

// The fast approximations have full precision here. They are macros because glibc declares them.
#define __expf expf
#define __exp10f exp10f
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __powf powf
#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
#define __sincosf sincosf

inline float __fadd_rn(float a, float b) { return a + b; }
inline float __fsub_rn(float a, float b) { return a - b; }
inline float __fmul_rn(float a, float b) { return a * b; }
inline float __fdiv_rn(float a, float b) { return a / b; }
inline float __fdividef(float a, float b) { return a / b; }
inline float fdividef(float a, float b) { return a / b; }
inline float __fmaf_rn(float a, float b, float c) { return std::fma(a, b, c); }
inline float __frcp_rn(float x) { return 1 / x; }
inline float __fsqrt_rn(float x) { return std::sqrt(x); }
inline float __saturatef(float x) { return min(max(x, 0.0f), 1.0f); }
inline double __dadd_rn(double a, double b) { return a + b; }
inline double __dmul_rn(double a, double b) { return a * b; }
#if !__GLIBC_PREREQ(2, 42)
inline float rsqrtf(float x) { return 1 / std::sqrt(x); }
inline double rsqrt(double x) { return 1 / std::sqrt(x); }
#endif

namespace emulator {

// The GPU's conversions saturate, and convert NaN to 0.
template <class Integer>
Integer convert_saturated(double value) {
  using Limits = std::numeric_limits<Integer>;
  return std::isnan(value) ? 0 : Integer(min(max(value, Limits::min()), Limits::max()));
}

}  // namespace emulator

inline int __float2int_rn(float x) { return emulator::convert_saturated<int>(std::rint(x)); }
inline int __float2int_rz(float x) { return emulator::convert_saturated<int>(x); }
inline int __float2int_rd(float x) { return emulator::convert_saturated<int>(std::floor(x)); }
inline int __float2int_ru(float x) { return emulator::convert_saturated<int>(std::ceil(x)); }
inline unsigned __float2uint_rn(float x) {
  return emulator::convert_saturated<unsigned>(std::rint(x));
}
inline unsigned __float2uint_rz(float x) { return emulator::convert_saturated<unsigned>(x); }
inline float __int2float_rn(int x) { return float(x); }
inline float __uint2float_rn(unsigned x) { return float(x); }
inline int __float_as_int(float x) { return std::bit_cast<int>(x); }
inline unsigned __float_as_uint(float x) { return std::bit_cast<unsigned>(x); }
inline float __int_as_float(int x) { return std::bit_cast<float>(x); }
inline float __uint_as_float(unsigned x) { return std::bit_cast<float>(x); }
inline long long __double_as_longlong(double x) { return std::bit_cast<long long>(x); }
inline double __longlong_as_double(long long x) { return std::bit_cast<double>(x); }
