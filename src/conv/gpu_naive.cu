// Direct convolution: one thread for each output.
//
// Builds on:  cpu
// Bottleneck: One core computes the outputs sequentially.
// Change:     The four outer loops become the grid.
// Threads:    A block is a tile of one output plane; a thread sums one element over all channels.
// Memory:     All arrays are in global memory, with two loads for each multiply-add. The L1 and L2
//             caches serve the repeated loads.

#include "conv/common/problem.h"
#include "kernels/conv/output_tiles.cuh"

using namespace conv;
using ladder::conv::OutputTile, ladder::conv::OutputTileGrid;

__global__ void conv_kernel(Shape shape, OutputTileGrid tiles, const float* input,
                            const float* weights, float* output) {
  const OutputTile tile = tiles.get_block_tile();
  const int y = tile.top + threadIdx.y, x = tile.left + threadIdx.x;
  if (y >= shape.out_height || x >= shape.out_width) return;

  float sum = 0;
  for (int c = 0; c < shape.channels; ++c) {
    const float* window = input + shape.in_at(tile.image, c, shape.origin(y), shape.origin(x));
    const float* weight = weights + shape.weight_at(tile.filter, c);
    for (int dy = 0; dy < shape.kernel; ++dy, window += shape.width, weight += shape.kernel) {
      for (int dx = 0; dx < shape.kernel; ++dx) {
        if (shape.inside(shape.origin(y) + dy, shape.origin(x) + dx))
          sum += weight[dx] * window[dx];
      }
    }
  }
  output[shape.out_at(tile.image, tile.filter, y, x)] = sum;
}

void launch_convolution(const Job& job) {
  const OutputTileGrid tiles(job.shape, job.block);
  conv_kernel<<<tiles.get_block_count(), job.block>>>(job.shape, tiles, job.in, job.weights,
                                                      job.out);
}

int main(int argc, char** argv) {
  return ladder::on_gpu(launch_convolution).with_block("32x8", kTileBlocks).run(argc, argv);
}
