// Replaces the CUDA Toolkit's header in an emulated build. As with nvcc, every .cu file includes it
// implicitly. rewrite.pl translates the keywords that are not macros here: __global__, __device__,
// __shared__, __constant__, __managed__, __launch_bounds__ and <<<...>>>.
#pragma once

#include <stddef.h>

// Renames the C library's memory functions, so that the emulator checks their operands too.
extern "C" {
void* memcpy(void*, const void*, size_t) noexcept __asm__("emulator_memmove");
void* memmove(void*, const void*, size_t) noexcept __asm__("emulator_memmove");
void* memset(void*, int, size_t) noexcept __asm__("emulator_memset");
int memcmp(const void*, const void*, size_t) noexcept __asm__("emulator_memcmp");
}

#include <assert.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "emulator/intrinsics.h"
#include "emulator/ptx.h"
#include "emulator/runtime_api.h"

#define LADDER_EMULATED 1
#define __CUDACC__ 1
#define __CUDA_ARCH__ (LADDER_ARCH * 10)

#define __host__
#define __grid_constant__
#define __forceinline__ inline
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_assume(condition) ((void)0)

// The scheduler assigns these at each context switch. To one CUDA thread they are constant, and
// declaring them so keeps their loads from being instrumented, unless their type has a constructor.
extern const uint3 threadIdx __asm__("emulator_thread_index");
extern const uint3 blockIdx __asm__("emulator_block_index");
extern const uint3 blockDim __asm__("emulator_block_size");
extern const uint3 gridDim __asm__("emulator_grid_size");
constexpr int warpSize = 32;
