// CUDA's vector types, with the alignment that they have on the GPU.
#pragma once

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are type names.

// g++ would store `*pointer = {...}` one member at a time. The template, which leaves the type
// trivially copyable, copies it from a temporary with one vector store, as nvcc does.
#define EMULATOR_DEFINE_ASSIGNMENT(Vector)                             \
  Vector& operator=(const Vector&) = default;                          \
  template <class = void>                                              \
  [[gnu::always_inline]] constexpr Vector& operator=(Vector&& other) { \
    return *this = other;                                              \
  }

#define EMULATOR_DEFINE_VECTORS(name, T)                                \
  struct name##1 { T x; };                                              \
  struct alignas(2 * sizeof(T)) name##2 {                               \
    T x, y;                                                             \
    EMULATOR_DEFINE_ASSIGNMENT(name##2)                                 \
  };                                                                    \
  struct name##3 { T x, y, z; };                                        \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 {          \
    T x, y, z, w;                                                       \
    EMULATOR_DEFINE_ASSIGNMENT(name##4)                                 \
  };                                                                    \
  constexpr name##1 make_##name##1(T x) { return {x}; }                 \
  constexpr name##2 make_##name##2(T x, T y) { return {x, y}; }         \
  constexpr name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
  constexpr name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
// NOLINTEND(bugprone-macro-parentheses)

EMULATOR_DEFINE_VECTORS(char, signed char)
EMULATOR_DEFINE_VECTORS(uchar, unsigned char)
EMULATOR_DEFINE_VECTORS(short, short)
EMULATOR_DEFINE_VECTORS(ushort, unsigned short)
EMULATOR_DEFINE_VECTORS(int, int)
EMULATOR_DEFINE_VECTORS(uint, unsigned)
EMULATOR_DEFINE_VECTORS(long, long)
EMULATOR_DEFINE_VECTORS(ulong, unsigned long)
EMULATOR_DEFINE_VECTORS(longlong, long long)
EMULATOR_DEFINE_VECTORS(ulonglong, unsigned long long)
EMULATOR_DEFINE_VECTORS(float, float)
EMULATOR_DEFINE_VECTORS(double, double)
#undef EMULATOR_DEFINE_VECTORS

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1)
      : x(width), y(height), z(depth) {}
  constexpr dim3(uint3 size) : x(size.x), y(size.y), z(size.z) {}
  constexpr operator uint3() const { return {x, y, z}; }
};
