// The output has four dimensions, but a grid has three, of which two are limited to 65,535 blocks.
// The direct kernels therefore use a 1D grid, and derive each block's output tile from blockIdx.x.
#pragma once

#include "kernels/conv/shape.h"
#include "kernels/cuda/runtime.cuh"

namespace ladder::conv {

// The coordinates of a tile's first output element.
struct OutputTile {
  int image, filter, top, left;
};

class OutputTileGrid {
 public:
  // A tile has tile_size.x columns and tile_size.y rows of tile_size.z filters.
  OutputTileGrid(const Shape& shape, dim3 tile_size)
      : tile_size_(tile_size),
        tile_count_z_(blocks_for(shape.filters, tile_size.z)),
        tile_count_x_(blocks_for(shape.out_width, tile_size.x)),
        tile_count_y_(blocks_for(shape.out_height, tile_size.y)),
        block_count_(
            blocks_for(int64_t{shape.batch} * tile_count_z_ * tile_count_x_ * tile_count_y_, 1)) {}

  unsigned get_block_count() const { return block_count_; }

  // The filter varies fastest, so that blocks that read the same input run concurrently.
  __device__ OutputTile get_block_tile() const {
    const unsigned spatial_index = blockIdx.x / tile_count_z_;
    const unsigned tile_row = spatial_index / tile_count_x_;
    return {.image = int(tile_row / tile_count_y_),
            .filter = int(blockIdx.x % tile_count_z_ * tile_size_.z),
            .top = int(tile_row % tile_count_y_ * tile_size_.y),
            .left = int(spatial_index % tile_count_x_ * tile_size_.x)};
  }

 private:
  dim3 tile_size_;
  unsigned tile_count_z_, tile_count_x_, tile_count_y_, block_count_;
};

}  // namespace ladder::conv
