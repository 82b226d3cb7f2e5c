// The register tile of the float32 (SIMT) kernels of GEMM and convolution.
#pragma once

#include "kernels/gemm/tile_scheduler.cuh"

namespace ladder::gemm {

constexpr int kTileK = 16;  // the extent of a stage along k

// A warp is 4 x 8 lanes. A lane's rows and columns come in groups of four, and the groups of
// adjacent lanes are adjacent, so that a warp's 16-byte load accesses each bank at most once.
constexpr int kWarpLanesM = 4, kWarpLanesN = 8;

__device__ inline void copy_float4(float* destination, const float* source) {
  *reinterpret_cast<float4*>(destination) = *reinterpret_cast<const float4*>(source);
}

// One thread's kRows x kCols accumulators within a block's kBlockM x kBlockN tile of C.
template <int kBlockM, int kBlockN, int kRows, int kCols>
class ThreadAccumulators {
 public:
  static constexpr int kTileM = kBlockM, kTileN = kBlockN;
  static constexpr int kThreads = kTileM * kTileN / (kRows * kCols);

  // Both tiles are indexed by k first, so that four rows of A are one load. A tile that is
  // transposed by its copy is padded, which spreads the copy's stores over the banks.
  template <bool kTransposeB = false>
  struct alignas(16) Stage {
    float a[kTileK][kTileM + 4];
    float b[kTileK][kTileN + (kTransposeB ? 4 : 0)];
  };

  template <class AnyStage>
  __device__ void accumulate_stage(const AnyStage& stage) {
#pragma unroll
    for (int k = 0; k < kTileK; ++k) {
      alignas(16) float a[kRows], b[kCols];
#pragma unroll
      for (int i = 0; i < kRows; i += 4) copy_float4(a + i, &stage.a[k][get_tile_row(i)]);
#pragma unroll
      for (int j = 0; j < kCols; j += 4) copy_float4(b + j, &stage.b[k][get_tile_col(j)]);
      // In serpentine order, each multiply-add shares an operand with the previous one.
#pragma unroll
      for (int index = 0; index < kRows * kCols; ++index) {
        const int i = index / kCols, j = i % 2 ? kCols - 1 - index % kCols : index % kCols;
        sums_[i][j] += a[i] * b[j];
      }
    }
  }

  // Calls visit(tile_row, tile_col, values) for each group of four accumulators along a row.
  template <class Visit>
  __device__ void for_each_float4(Visit visit) const {
#pragma unroll
    for (int index = 0; index < kRows * kCols; index += 4) {
      const int i = index / kCols, j = index % kCols;
      // Adding 0 forces a copy. To be stored directly, each group would have to occupy consecutive
      // registers, which causes register bank conflicts with the groups of A and B.
      alignas(16) const float values[] = {sums_[i][j] + 0, sums_[i][j + 1] + 0, sums_[i][j + 2] + 0,
                                          sums_[i][j + 3] + 0};
      visit(get_tile_row(i), get_tile_col(j), values);
    }
  }

  // This precedes all stores to C, so that the loads from C can be in flight together.
  __device__ void scale_outputs(LinearCombination combine, const Matrix<float>& c,
                                TileOffset tile) {
#pragma unroll
    for (int index = 0; index < kRows * kCols; ++index) {
      const int i = index / kCols, j = index % kCols;
      const int row = tile.row + get_tile_row(i), col = tile.col + get_tile_col(j);
      sums_[i][j] =
          combine(sums_[i][j], c.get_element_pointer(row, col), row < c.rows && col < c.cols);
    }
  }

  template <bool kIsVectorized>
  __device__ void store_outputs(const Matrix<float>& c, TileOffset tile) const {
    for_each_float4([&](int tile_row, int tile_col, const float* values) {
      const int row = tile.row + tile_row, col = tile.col + tile_col;
      const int remaining_columns = row < c.rows ? c.cols - col : 0;
      if constexpr (kIsVectorized) {
        if (remaining_columns > 0) copy_float4(c.get_element_pointer(row, col), values);
      } else {
#pragma unroll
        for (int i = 0; i < 4; ++i) {
          if (i < remaining_columns) *c.get_element_pointer(row, col + i) = values[i];
        }
      }
    });
  }

 private:
  static constexpr int kWarpTileM = kWarpLanesM * kRows, kWarpTileN = kWarpLanesN * kCols;
  static constexpr int kWarpCountN = kTileN / kWarpTileN;

  // The position in the block's tile of the thread's row i and column j.
  __device__ int get_tile_row(int i) const { return first_row_ + i / 4 * 4 * kWarpLanesM + i % 4; }
  __device__ int get_tile_col(int j) const { return first_col_ + j / 4 * 4 * kWarpLanesN + j % 4; }

  const int warp_ = threadIdx.x / kWarpSize, lane_ = threadIdx.x % kWarpSize;
  const int first_row_ = warp_ / kWarpCountN * kWarpTileM + lane_ / kWarpLanesN * 4;
  const int first_col_ = warp_ % kWarpCountN * kWarpTileN + lane_ % kWarpLanesN * 4;
  float sums_[kRows][kCols] = {};
};

}  // namespace ladder::gemm
