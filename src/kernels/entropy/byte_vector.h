// The widest vector of bytes that the CPU supports. Arithmetic uses GCC's vector extensions, so
// only the table lookup needs an intrinsic for each architecture.
#pragma once

#include <cstdint>
#include <cstring>

#if defined(__SSSE3__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace ladder::entropy::simd {

#if defined(__AVX512BW__)
constexpr int kVectorBytes = 64;
#elif defined(__AVX2__)
constexpr int kVectorBytes = 32;
#else
constexpr int kVectorBytes = 16;
#endif

using ByteVector = uint8_t __attribute__((vector_size(kVectorBytes)));

inline ByteVector load_vector(const uint8_t* source) {
  ByteVector vector;
  std::memcpy(&vector, source, sizeof vector);
  return vector;
}

inline void store_vector(uint8_t* destination, ByteVector vector) {
  std::memcpy(destination, &vector, sizeof vector);
}

inline ByteVector select_max(ByteVector a, ByteVector b) { return a > b ? a : b; }

// A table has 16 entries, which are repeated to fill the vector.
template <class GetEntry>
ByteVector make_lookup_table(GetEntry get_entry) {
  ByteVector table{};
  for (int i = 0; i < kVectorBytes; ++i) table[i] = uint8_t(get_entry(i % 16));
  return table;
}

constexpr uint8_t kZeroingIndex = 0x80;

// Returns, for each byte, table[index % 16], or 0 if the index has the bit kZeroingIndex.
inline ByteVector shuffle_bytes(ByteVector table, ByteVector indices) {
#if defined(__AVX512BW__)
  return ByteVector(_mm512_shuffle_epi8(__m512i(table), __m512i(indices)));
#elif defined(__AVX2__)
  return ByteVector(_mm256_shuffle_epi8(__m256i(table), __m256i(indices)));
#elif defined(__SSSE3__)
  return ByteVector(_mm_shuffle_epi8(__m128i(table), __m128i(indices)));
#elif defined(__aarch64__)
  return vqtbl1q_u8(table, indices & (kZeroingIndex | 15));
#else
  return __builtin_shuffle(table, indices) & ByteVector(indices < kZeroingIndex);
#endif
}

}  // namespace ladder::entropy::simd
