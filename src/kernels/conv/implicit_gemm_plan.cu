// needs: kernels/gemm

#include "kernels/conv/implicit_gemm_plan.cuh"

#include <iterator>

#include "kernels/conv/input_window.cuh"
#include "kernels/gemm/mainloop.cuh"
#include "kernels/gemm/split_k.cuh"
#include "kernels/gemm/thread_accumulators.cuh"

namespace ladder::conv {
namespace {

// The pixel that column `tile_col` of a tile computes. A thread's accumulators are in groups of
// four columns. If a group cannot be one 16-byte store, its pixels are kWarpLanesN apart, so that
// the scalar stores of adjacent lanes coalesce.
__device__ int get_tile_pixel(int tile_col, bool is_vectorized) {
  constexpr int kPixelStep = gemm::kWarpLanesN;
  if (is_vectorized) return tile_col;
  return tile_col - tile_col % (4 * kPixelStep) + tile_col % 4 * kPixelStep +
         tile_col / 4 % kPixelStep;
}

// One thread's part of copying tiles of the im2col matrix, for gemm::run_mainloop(). Each thread
// copies from the window of one pixel.
template <class Accumulators>
class Im2colTileLoader {
 public:
  __device__ Im2colTileLoader(const Shape& shape, const float* input, const Tap<int64_t>* taps,
                              int64_t first_pixel, bool is_vectorized)
      : window_(shape, input, first_pixel + get_tile_pixel(get_tile_col(), is_vectorized)),
        taps_(taps + get_tile_row(0)) {}

  template <class Tile>
  __device__ void start_copy(Tile& tile) {
#pragma unroll
    for (int i = 0; i < kAccessesPerThread; ++i) {
      const Tap<int64_t> tap = taps_[i * kRowStep];
      if constexpr (gemm::kHasAsyncCopy) {
        copy_async<sizeof(float)>(&tile[get_tile_row(i)][get_tile_col()], window_.get_address(tap),
                                  window_.is_in_bounds(tap));
      } else {
        prefetch_registers_[i] = window_.load_input(tap);
      }
    }
    taps_ += gemm::kTileK;
  }

  template <class Tile>
  __device__ void finish_copy(Tile& tile) const {
    if constexpr (!gemm::kHasAsyncCopy) {
#pragma unroll
      for (int i = 0; i < kAccessesPerThread; ++i)
        tile[get_tile_row(i)][get_tile_col()] = prefetch_registers_[i];
    }
  }

 private:
  static constexpr int kRowStep = Accumulators::kThreads / Accumulators::kTileN;
  static constexpr int kAccessesPerThread = gemm::kTileK / kRowStep;

  __device__ static int get_tile_row(int access) {
    return threadIdx.x / Accumulators::kTileN + access * kRowStep;
  }
  __device__ static int get_tile_col() { return threadIdx.x % Accumulators::kTileN; }

  InputWindow window_;
  const Tap<int64_t>* __restrict__ taps_;
  float prefetch_registers_[gemm::kHasAsyncCopy ? 1 : kAccessesPerThread];
};

// Stores four `values` at their `offsets` from `filter_output`.
__device__ void store_four_sums(float* filter_output, const int64_t* offsets, const float* values,
                                bool is_vectorized) {
  if (is_vectorized) {
    if (offsets[0] != kInvalidOffset) gemm::copy_float4(filter_output + offsets[0], values);
    return;
  }
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    if (offsets[i] != kInvalidOffset) filter_output[offsets[i]] = values[i];
  }
}

// blockIdx.x selects the tile, and blockIdx.y the split-K partition, which is a row of `outputs`.
template <class Accumulators, int kBlocksPerSm>
__global__ void __launch_bounds__(Accumulators::kThreads, kBlocksPerSm)
    implicit_gemm_kernel(Shape shape, const float* __restrict__ input, const float* weights,
                         const Tap<int64_t>* __restrict__ taps, gemm::SplitKParams split_k,
                         gemm::Matrix<float> outputs, bool is_vectorized) {
  constexpr int kTileFilters = Accumulators::kTileM, kTilePixels = Accumulators::kTileN;
  using Stage = Accumulators::template Stage<>;
  using WeightLoader =
      gemm::PredicatedTileLoader<float, kTileFilters, gemm::kTileK, Accumulators::kThreads,
                                 sizeof(float), gemm::KDirection::kAlongRow, /*kTranspose=*/true>;
  extern __shared__ float4 stage_storage[];
  trigger_launch_completion();
  const unsigned filter_tile_count = ceil_div(shape.filters, kTileFilters);
  const int first_filter = blockIdx.x % filter_tile_count * kTileFilters;
  const int64_t first_pixel = int64_t{blockIdx.x / filter_tile_count} * kTilePixels;

  const int first_k = blockIdx.y * split_k.partition_size;
  const int k_count = min(split_k.partition_size, shape.get_reduction_size() - first_k);
  float* output = outputs.get_element_pointer(blockIdx.y, 0);

  __shared__ int64_t output_offsets[kTilePixels];
  if (threadIdx.x < kTilePixels) {
    output_offsets[threadIdx.x] =
        get_output_offset(shape, first_pixel + get_tile_pixel(threadIdx.x, is_vectorized));
  }

  Accumulators accumulators;
  const WeightLoader weight_loader(
      {weights + first_k, shape.filters, k_count, shape.get_reduction_size()}, first_filter);
  const Im2colTileLoader<Accumulators> input_loader(shape, input, taps + first_k, first_pixel,
                                                    is_vectorized);
  gemm::run_mainloop(reinterpret_cast<Stage*>(stage_storage), ceil_div(k_count, gemm::kTileK),
                     weight_loader, input_loader,
                     [&](const Stage& stage) { accumulators.accumulate_stage(stage); });

  accumulators.for_each_float4([&](int tile_row, int tile_col, const float* values) {
    const int filter = first_filter + tile_row;
    if (filter < shape.filters) {
      store_four_sums(output + shape.out_at(0, filter, 0, 0), output_offsets + tile_col, values,
                      is_vectorized);
    }
  });
}

// The thread tile and the occupancy for each entry of kImplicitGemmTiles.
struct ThreadConfig {
  int rows, cols, blocks_per_sm;
};
constexpr ThreadConfig kThreadConfigs[] = {{8, 8, 2}, {8, 8, 3}, {8, 4, 4}, {4, 4, 8}};
static_assert(std::size(kThreadConfigs) == std::size(kImplicitGemmTiles));

}  // namespace

template <size_t kTileIndex>
ImplicitGemmPlan::Kernel ImplicitGemmPlan::find_kernel(const GemmTile& tile) {
  constexpr GemmTile kTile = kImplicitGemmTiles[kTileIndex];
  if constexpr (kTileIndex + 1 < std::size(kImplicitGemmTiles)) {
    if (tile.filters != kTile.filters || tile.pixels != kTile.pixels)
      return find_kernel<kTileIndex + 1>(tile);
  }
  constexpr ThreadConfig kConfig = kThreadConfigs[kTileIndex];
  using Accumulators =
      gemm::ThreadAccumulators<kTile.filters, kTile.pixels, kConfig.rows, kConfig.cols>;
  return {implicit_gemm_kernel<Accumulators, kConfig.blocks_per_sm>, Accumulators::kThreads,
          gemm::kStageCount * sizeof(typename Accumulators::template Stage<>)};
}

ImplicitGemmPlan::ImplicitGemmPlan(const Shape& shape)
    : shape_(shape),
      config_(select_implicit_gemm_config(shape, get_sm_count())),
      arrays_(shape, config_, gemm::kStageCount * gemm::kTileK),
      kernel_(find_kernel(config_.tile)) {
  allow_shared_memory(kernel_.function, kernel_.shared_bytes);
}

std::string ImplicitGemmPlan::get_code_path() const {
  return format_text("implicit GEMM with tiles of %dx%d", config_.tile.filters,
                     config_.tile.pixels);
}

void ImplicitGemmPlan::prepare_workspace(void* workspace, cudaStream_t stream) const {
  write_tap_table(shape_, arrays_, workspace, stream);
}

void ImplicitGemmPlan::launch(const Arguments& arguments, void* workspace,
                              cudaStream_t stream) const {
  const gemm::Matrix<float> output_row = arrays_.make_output_row(arguments.output);
  const gemm::Matrix<float> outputs = arrays_.split_k.get_output(output_row, workspace);
  const gemm::SplitKParams& split_k = arrays_.split_k.get_params();
  const bool is_vectorized =
      shape_.get_output_plane_size() % kVectorWidth == 0 && is_vector_aligned(outputs.data);
  const dim3 grid(blocks_for(config_.tile_count, 1), split_k.partition_count);
  kernel_.function<<<grid, kernel_.thread_count, kernel_.shared_bytes, stream>>>(
      shape_, arguments.input, arguments.weights, arrays_.taps.get(workspace), split_k, outputs,
      is_vectorized);
  gemm::reduce_split_k(arrays_.split_k, output_row, workspace, stream);
}

}  // namespace ladder::conv
