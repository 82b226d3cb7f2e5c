// The scale factors of split operands (split_operands.cuh), and the record of which lines cannot be
// split. A line is a row of op(A) or a column of op(B), and a band is 128 consecutive lines.
#pragma once

#include "kernels/gemm/tile_scheduler.cuh"
#include "kernels/support/workspace.h"

namespace ladder::gemm {

constexpr int kBandLines = 128;

// Three arrays, which are zero at the start of a launch.
struct LineScales {
  uint32_t* absmax_bits;          // for each line; the bits have the same order as the values
  uint32_t* needs_fp32_fallback;  // for each band
  uint32_t* fallback_list;        // the number of such bands, then their indices in any order

  // There is an entry for every line that a tile can reach, so kernels need no bounds checks.
  static int64_t get_padded_count(int line_count) { return round_up(line_count, 2 * kBandLines); }
  static size_t get_word_count(int line_count) {
    return get_padded_count(line_count) / kBandLines * (kBandLines + 2) + 1;
  }
  static LineScales make_scales(uint32_t* words, int line_count) {
    const int64_t padded_count = get_padded_count(line_count);
    return {words, words + padded_count, words + padded_count + padded_count / kBandLines};
  }

  __device__ void mark_for_fallback(int line) const {
    const int band = line / kBandLines;
    if (atomicExch(needs_fp32_fallback + band, 1) == 0)
      fallback_list[1 + atomicAdd(fallback_list, 1)] = band;
  }

  // The line is multiplied by 2 to this power.
  __device__ int get_scale_exponent(int line) const {
    return min(14 + 127 - int(absmax_bits[line] >> 23), 127);
  }
};

// Selects the tiles of C that the float32 kernel must compute.
struct FallbackTilesPredicate {
  LineScales row_scales, col_scales;

  __device__ bool contains_element(int row, int col) const {
    return row_scales.needs_fp32_fallback[row / kBandLines] |
           col_scales.needs_fp32_fallback[col / kBandLines];
  }

  // The first blocks get the tiles, which spreads them evenly over the SMs: first those in bands of
  // rows, then those in bands of columns.
  template <int kTileSize>
  __device__ bool find_tile(ThreadblockSwizzle<kTileSize, kTileSize> tiles, int block_index,
                            TileOffset& offset) const {
    constexpr int kTilesPerBand = kBandLines / kTileSize;
    const int64_t row_band_tiles =
        int64_t{*row_scales.fallback_list} * kTilesPerBand * tiles.tile_count_n;
    const int64_t col_band_tiles =
        int64_t{*col_scales.fallback_list} * kTilesPerBand * tiles.tile_count_m;
    if (row_band_tiles + col_band_tiles > tiles.size()) {
      offset = tiles[block_index];
      return contains_element(offset.row, offset.col);
    }
    if (block_index >= row_band_tiles + col_band_tiles) return false;

    const bool is_in_row_band = block_index < row_band_tiles;
    const int index = is_in_row_band ? block_index : block_index - row_band_tiles;
    const int band_length = is_in_row_band ? tiles.tile_count_n : tiles.tile_count_m;
    const int band = (is_in_row_band ? row_scales : col_scales)
                         .fallback_list[1 + index / band_length / kTilesPerBand];
    const int across_band = band * kTilesPerBand + index / band_length % kTilesPerBand,
              along_band = index % band_length;
    if (is_in_row_band) {
      offset = {across_band * kTileSize, along_band * kTileSize};
      return across_band < tiles.tile_count_m;
    }
    // Where two bands cross, the tile belongs to the band of rows: beta must be applied only once.
    offset = {along_band * kTileSize, across_band * kTileSize};
    return across_band < tiles.tile_count_n &&
           !row_scales.needs_fp32_fallback[offset.row / kBandLines];
  }
};

// Selects the other elements.
struct TensorCoreTilesPredicate {
  FallbackTilesPredicate fallback_tiles;

  __device__ bool contains_element(int row, int col) const {
    return !fallback_tiles.contains_element(row, col);
  }
};

}  // namespace ladder::gemm
