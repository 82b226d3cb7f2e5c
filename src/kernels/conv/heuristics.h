// The selection of a GPU kernel and of its tile sizes, as pure functions. Times are estimates for
// an H100.
#pragma once

#include <cstddef>

#include "kernels/conv/shape.h"
#include "kernels/gemm/heuristics.h"

namespace ladder::conv {

constexpr int kVectorWidth = 4;  // the floats in a 16-byte access

inline bool is_vector_aligned(const float* pointer) {
  return reinterpret_cast<uintptr_t>(pointer) % (kVectorWidth * sizeof(float)) == 0;
}

// ---- The register-tiled kernels -----------------------------------------------------------------

constexpr int kRegisterBlockThreads = 128, kRegisterBlocksPerSm = 4, kMaxThreadTileFilters = 4;
constexpr int kGenericTallRows = 8, kGenericShortRows = 2;

struct FilterGeometry {
  int kernel_size, stride;

  bool operator==(const FilterGeometry&) const = default;
};

// The geometries for which an unrolled kernel is compiled.
constexpr FilterGeometry kUnrolledGeometries[] = {{1, 1}, {3, 1}, {3, 2}, {3, 3},
                                                  {5, 1}, {5, 2}, {7, 1}, {7, 2}};

// An unrolled kernel's thread tile has as many rows as fit in the registers.
constexpr int get_unrolled_tile_rows(FilterGeometry geometry, int tile_filters, int tile_columns) {
  if (tile_columns == kVectorWidth) return geometry.kernel_size * tile_filters <= 10 ? 4 : 2;
  return geometry.stride == 1 && geometry.kernel_size < 7 ? 8 : 4;
}

struct RegisterConfig {
  bool is_unrolled;
  int tile_columns, tile_rows, tile_filters;  // the outputs of one thread
  int block_width, block_height;              // in threads
  size_t shared_bytes;
};

// `is_aligned` states that the input and the output both start at a multiple of 16 bytes.
RegisterConfig select_register_config(const Shape& shape, bool is_aligned);

// ---- The implicit-GEMM kernels ------------------------------------------------------------------

// The outputs of one block.
struct GemmTile {
  int filters, pixels;
  gemm::TileCostModel cost_model;
};

constexpr GemmTile kImplicitGemmTiles[] = {{128, 128, {0.088, 0.008}},
                                           {64, 128, {0.048, 0.015}},
                                           {64, 64, {0.027, 0.015}},
                                           {32, 32, {0.011, 0.015}}};
constexpr GemmTile kSplitTiles[] = {{64, 192, {0.024, 0}}, {128, 128, {0.03, 0}}};

// Splitting the operands adds a few rounding errors, which is more than a shorter float32 sum has.
constexpr int kMinTf32ReductionSize = 16;

struct GemmConfig {
  GemmTile tile;
  int64_t tile_count;
  gemm::SplitKConfig split_k;
};

GemmConfig select_implicit_gemm_config(const Shape& shape, int sm_count);
GemmConfig select_split_config(const Shape& shape, int sm_count);

// Whether the offset of every input from the start of its window fits in `int`.
bool has_32_bit_window_offsets(const Shape& shape);

// ---- The algorithm ------------------------------------------------------------------------------

enum class Algorithm { kRegister, kImplicitGemm, kSplit };

// Returns kSplit only if `is_hopper`.
Algorithm select_algorithm(const Shape& shape, int sm_count, bool is_hopper);

}  // namespace ladder::conv
