// The input tile in shared memory, and the weights in constant memory.
//
// Builds on:  gpu_naive
// Bottleneck: Each multiply-add needs two loads from global memory and a bounds check.
// Change:     A block first loads its input tile of one channel, with the halo and the padding, so
//             the inner loop has no bounds check. All threads of a warp read the same weight, which
//             the constant cache broadcasts. This is faster for large filters; at 3x3, the tile
//             load and its barriers cost more than the cached loads that they replace.
// Threads:    A block is a tile of one output plane; a thread sums one element over all channels.
// Memory:     One channel's input tile is in shared memory. The weights are in constant memory if
//             all fit in its 64 KB and one filter fits in its 2 KB cache, else in global memory.

#include "conv/common/problem.h"
#include "kernels/conv/output_tiles.cuh"

using namespace conv;
using ladder::conv::OutputTile, ladder::conv::OutputTileGrid;

constexpr int kMaxConstantWeights = 16384, kMaxCachedWeights = 512;
__constant__ float constant_weights[kMaxConstantWeights];

// The number of input rows or columns that `output_extent` adjacent outputs read.
__host__ __device__ int get_input_extent(const Shape& shape, int output_extent) {
  return (output_extent - 1) * shape.stride + shape.kernel;
}

template <bool kUseConstantMemory>
__global__ void conv_kernel(Shape shape, OutputTileGrid tiles, const float* input,
                            const float* weights, float* output) {
  extern __shared__ float input_tile[];
  const OutputTile tile = tiles.get_block_tile();
  const int filter = ladder::block_row();
  if (filter >= shape.filters) return;
  const int tile_height = get_input_extent(shape, blockDim.y);
  const int tile_width = get_input_extent(shape, blockDim.x);
  const int top = shape.origin(tile.top), left = shape.origin(tile.left);

  float sum = 0;
  for (int c = 0; c < shape.channels; ++c) {
    const float* source = input + shape.in_at(tile.image, c, top, left);
    for (int i = threadIdx.y; i < tile_height; i += blockDim.y) {
      for (int j = threadIdx.x; j < tile_width; j += blockDim.x) {
        input_tile[i * tile_width + j] =
            shape.inside(top + i, left + j) ? source[int64_t{i} * shape.width + j] : 0;
      }
    }
    __syncthreads();
    const float* window = input_tile + (threadIdx.y * tile_width + threadIdx.x) * shape.stride;
    const float* weight =
        (kUseConstantMemory ? constant_weights : weights) + shape.weight_at(filter, c);
    for (int dy = 0; dy < shape.kernel; ++dy, window += tile_width, weight += shape.kernel) {
      for (int dx = 0; dx < shape.kernel; ++dx) sum += weight[dx] * window[dx];
    }
    __syncthreads();
  }
  const int y = tile.top + threadIdx.y, x = tile.left + threadIdx.x;
  if (y < shape.out_height && x < shape.out_width)
    output[shape.out_at(tile.image, filter, y, x)] = sum;
}

size_t get_input_tile_bytes(const Shape& shape, dim3 block) {
  return sizeof(float) * get_input_extent(shape, block.y) * get_input_extent(shape, block.x);
}

bool should_use_constant_memory(const Job& job) {
  const std::string& memory = job.settings.at("memory");
  const int64_t weight_count = job.shape.get_weight_count();
  if (memory == "constant" && weight_count > kMaxConstantWeights) {
    throw ladder::UnsupportedCaseError(
        ladder::format_text("constant memory holds %d weights, but this case has %" PRId64,
                            kMaxConstantWeights, weight_count));
  }
  if (memory != "auto") return memory == "constant";
  return weight_count <= kMaxConstantWeights && job.shape.get_reduction_size() <= kMaxCachedWeights;
}

void launch_convolution(const Job& job, dim3 block) {
  const Shape& shape = job.shape;
  const bool use_constant_memory = should_use_constant_memory(job);
  if (use_constant_memory) {
    CUDA_CHECK(cudaMemcpyToSymbolAsync(constant_weights, job.weights,
                                       shape.get_weight_count() * sizeof(float), 0,
                                       cudaMemcpyDeviceToDevice));
  }
  const auto kernel = use_constant_memory ? conv_kernel<true> : conv_kernel<false>;
  const size_t shared_bytes = get_input_tile_bytes(shape, block);
  if (shared_bytes > ladder::kDefaultSharedBytes) ladder::allow_shared_memory(kernel, shared_bytes);
  // The filter varies slowest here, so that the constant cache holds only one filter at a time.
  const OutputTileGrid tiles(shape, dim3(block.x, block.y, shape.filters));
  const dim3 grid = ladder::grid_for(tiles.get_block_count(), shape.filters, dim3());
  kernel<<<grid, block, shared_bytes>>>(shape, tiles, job.in, job.weights, job.out);
}

// A large stride or filter enlarges the input tile. The block is halved until that tile fits.
class TiledSolver : public ladder::Solver {
 public:
  explicit TiledSolver(const Job& job) : job_(job), block_(job.block) {
    while (get_input_tile_bytes(job.shape, block_) > ladder::kDefaultSharedBytes &&
           block_.x * block_.y > 1) {
      (block_.y > 1 ? block_.y : block_.x) /= 2;
      is_block_shrunk_ = true;
    }
  }

  void launch() override { launch_convolution(job_, block_); }

  std::string get_code_path() override {
    if (!is_block_shrunk_) return {};
    return ladder::format_text("block shrunk to %ux%u to fit shared memory", block_.x, block_.y);
  }

 private:
  Job job_;
  dim3 block_;
  bool is_block_shrunk_ = false;
};

int main(int argc, char** argv) {
  const auto memory =
      ladder::choice("memory", "the memory space of the weights", {"auto", "constant", "global"});
  return ladder::on_gpu<Job, TiledSolver>()
      .with_block("32x8", kTileBlocks)
      .with(memory)
      .run(argc, argv);
}
