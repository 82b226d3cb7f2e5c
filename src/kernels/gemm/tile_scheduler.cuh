// The mapping from a block's index to its tile of a matrix.
#pragma once

#include "kernels/cuda/runtime.cuh"
#include "kernels/gemm/matrix.h"

namespace ladder::gemm {

// The first row and column of a tile.
struct TileOffset {
  int row, col;
};

// Divides a matrix into kRows x kCols tiles, which are numbered in row-major order.
template <int kRows, int kCols>
struct TileGrid {
  int tile_count_m, tile_count_n;

  template <class T>
  __host__ __device__ explicit TileGrid(const Matrix<T>& matrix)
      : tile_count_m((matrix.rows + kRows - 1) / kRows),
        tile_count_n((matrix.cols + kCols - 1) / kCols) {}

  __host__ __device__ int size() const { return tile_count_m * tile_count_n; }
  __device__ TileOffset operator[](int tile_index) const {
    return {tile_index / tile_count_n * kRows, tile_index % tile_count_n * kCols};
  }
};

// Numbers the tiles of C column by column, within groups of tile rows. The tiles that run at the
// same time then form a square instead of a line, and share their parts of A and B in the L2 cache.
template <int kRows, int kCols>
struct ThreadblockSwizzle : TileGrid<kRows, kCols> {
  static constexpr int kSwizzleGroupRows = 2048 / kRows;
  using Grid = TileGrid<kRows, kCols>;
  using Grid::Grid, Grid::tile_count_m, Grid::tile_count_n;

  __device__ TileOffset operator[](int tile_index) const {
    const int group = tile_index / tile_count_n / kSwizzleGroupRows;
    const int index_in_group = tile_index - group * kSwizzleGroupRows * tile_count_n;
    const int group_rows = min(kSwizzleGroupRows, tile_count_m - group * kSwizzleGroupRows);
    const int column = index_in_group / group_rows;
    return {(group * kSwizzleGroupRows + index_in_group % group_rows) * kRows,
            (group % 2 ? tile_count_n - 1 - column : column) * kCols};
  }
};

// A tile predicate selects the part of C that a kernel computes. This one selects all of it.
struct AllTilesPredicate {
  __device__ bool contains_element(int /*row*/, int /*col*/) const { return true; }

  // Sets `offset` to the block's tile, or returns false if the block has none.
  template <int kRows, int kCols>
  __device__ bool find_tile(ThreadblockSwizzle<kRows, kCols> tiles, int block_index,
                            TileOffset& offset) const {
    offset = tiles[block_index];
    return true;
  }
};

}  // namespace ladder::gemm
