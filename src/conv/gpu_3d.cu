// 3D blocks: the input channels are divided among the threads along z.
//
// Builds on:  gpu_naive
// Bottleneck: A thread's sum is one long dependency chain, and a small output has too few threads
//             to occupy all SMs.
// Change:     Thread z sums every blockDim.z-th channel, and the partial sums are then reduced. This
//             helps a small layer with many channels. A large image already has enough threads, and
//             only incurs the cost of the barrier.
// Threads:    A block is a tile of one output plane, with blockDim.z threads for each element.
// Memory:     As in gpu_naive, with the partial sums in shared memory.

#include "conv/common/problem.h"
#include "kernels/conv/output_tiles.cuh"

using namespace conv;
using ladder::conv::OutputTile, ladder::conv::OutputTileGrid;

__global__ void conv_kernel(Shape shape, OutputTileGrid tiles, const float* input,
                            const float* weights, float* output) {
  extern __shared__ float partial_sums[];
  const OutputTile tile = tiles.get_block_tile();
  const int y = tile.top + threadIdx.y, x = tile.left + threadIdx.x;
  // Threads outside the output must not return yet, because every thread must reach the barrier.
  const bool is_in_bounds = y < shape.out_height && x < shape.out_width;

  float sum = 0;
  for (int c = threadIdx.z; is_in_bounds && c < shape.channels; c += blockDim.z) {
    const float* window = input + shape.in_at(tile.image, c, shape.origin(y), shape.origin(x));
    const float* weight = weights + shape.weight_at(tile.filter, c);
    for (int dy = 0; dy < shape.kernel; ++dy, window += shape.width, weight += shape.kernel) {
      for (int dx = 0; dx < shape.kernel; ++dx) {
        if (shape.inside(shape.origin(y) + dy, shape.origin(x) + dx))
          sum += weight[dx] * window[dx];
      }
    }
  }

  const int tile_size = blockDim.x * blockDim.y;
  const int index_in_tile = threadIdx.y * blockDim.x + threadIdx.x;
  partial_sums[threadIdx.z * tile_size + index_in_tile] = sum;
  __syncthreads();
  if (threadIdx.z > 0 || !is_in_bounds) return;
  for (unsigned z = 1; z < blockDim.z; ++z) sum += partial_sums[z * tile_size + index_in_tile];
  output[shape.out_at(tile.image, tile.filter, y, x)] = sum;
}

void launch_convolution(const Job& job) {
  const OutputTileGrid tiles(job.shape, dim3(job.block.x, job.block.y));
  conv_kernel<<<tiles.get_block_count(), job.block, job.block.threads() * sizeof(float)>>>(
      job.shape, tiles, job.in, job.weights, job.out);
}

int main(int argc, char** argv) {
  return ladder::on_gpu(launch_convolution)
      .with_block("32x4x3", {"8x8x3", "16x16x3", "32x8x1", "32x8x3"})
      .run(argc, argv);
}
