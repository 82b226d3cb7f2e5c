// SplitPlan's persistent, warp-specialized kernel. One producer thread loads stages of split weights
// with the TMA. Each consumer warpgroup loads and splits the inputs of 64 pixels in registers.
#pragma once

#include "kernels/conv/input_window.cuh"
#include "kernels/conv/tf32_split.cuh"
#include "kernels/cuda/ptx/grid_dependency.cuh"
#include "kernels/cuda/ptx/tma.cuh"
#include "kernels/cuda/ptx/wgmma.cuh"
#include "kernels/cuda/tensor_map.cuh"

namespace ladder::conv::split {

using namespace hopper;

constexpr int kStageCount = 4, kTileK = kBoxRowBytes / sizeof(float);

struct KernelArguments {
  CUtensorMap high_weight_map, low_weight_map;
  Shape shape;
  const float *input, *weights;
  const Tap<int>* taps;
  gemm::SplitKParams split_k;
  gemm::Matrix<float> outputs;  // one row for each split-K partition
  unsigned work_tile_count;
};

// One split-K partition of one output tile.
template <int kFilters, int kPixels>
struct WorkTile {
  __device__ WorkTile(const KernelArguments& arguments, unsigned work_index) {
    const unsigned filter_tile_count = ceil_div(arguments.shape.filters, kFilters);
    const unsigned tile_index = work_index / arguments.split_k.partition_count;
    partition = work_index % arguments.split_k.partition_count;
    first_k = partition * arguments.split_k.partition_size;
    end_k = min(first_k + arguments.split_k.partition_size, arguments.shape.get_reduction_size());
    first_filter = tile_index % filter_tile_count * kFilters;
    first_pixel = int64_t{tile_index / filter_tile_count} * kPixels;
  }

  int partition, first_k, end_k, first_filter;
  int64_t first_pixel;
};

template <int kFilters>
struct SharedStorage {
  struct alignas(1024) Stage {
    float high[kFilters][kTileK], low[kFilters][kTileK];
  } stages[kStageCount];
  Mbarrier full[kStageCount], empty[kStageCount];
};

// One consumer thread. In wgmma's fragment layouts it has two pixels, every fourth tap of their
// windows, and two of every eight filters.
template <int kFilters, int kPixels>
class Consumer {
 public:
  using Tile = WorkTile<kFilters, kPixels>;

  __device__ Consumer(const KernelArguments& arguments, SharedStorage<kFilters>& storage)
      : arguments_(arguments), storage_(storage) {}

  __device__ void compute_tiles() {
    Tile tile(arguments_, blockIdx.x);
    WindowPair windows = make_windows(tile);
    load_inputs(windows, tile.first_k);
    for (unsigned index = blockIdx.x; index < arguments_.work_tile_count; index += gridDim.x) {
      const Tile next_tile(arguments_, index + gridDim.x);
      float sums[kSumCount] = {};
      for (int k = tile.first_k; k < tile.end_k; k += kTileK) {
        float high[kInputCount], low[kInputCount];
#pragma unroll
        for (int i = 0; i < kInputCount; ++i) split_into_tf32(inputs_[i], high[i], low[i]);
        // Without these fences, the compiler moves the split after the next stage's loads.
        fence_operand_registers(high);
        fence_operand_registers(low);
        const bool is_last_stage = k + kTileK >= tile.end_k;
        if (is_last_stage) windows = make_windows(next_tile);
        load_inputs(windows, is_last_stage ? next_tile.first_k : k + kTileK);
        accumulate_stage(high, low, sums);
      }
      if (!unscale_sums(sums, arguments_.shape.get_reduction_size()))
        recompute_in_float32(tile, sums);
      store_sums(tile, sums);
      tile = next_tile;
    }
  }

 private:
  static constexpr int kSumCount = kFilters / 2, kInputCount = 2 * kTileK / 4;
  static constexpr int kWgmmaStepCount = kTileK / kWgmmaTf32K;

  struct WindowPair {
    InputWindow windows[2];
  };

  // `fragment_row` is 0 or 1.
  __device__ static int64_t get_pixel_index(const Tile& tile, int fragment_row) {
    return tile.first_pixel + threadIdx.x / kWarpSize * 16 + threadIdx.x / 4 % 8 + fragment_row * 8;
  }
  __device__ static int get_fragment_row(int sum_index) { return sum_index / 2 % 2; }
  __device__ static int get_filter_index(const Tile& tile, int sum_index) {
    return tile.first_filter + sum_index / 4 * 8 + threadIdx.x % 4 * 2 + sum_index % 2;
  }

  __device__ WindowPair make_windows(const Tile& tile) const {
    return {{{arguments_.shape, arguments_.input, get_pixel_index(tile, 0)},
             {arguments_.shape, arguments_.input, get_pixel_index(tile, 1)}}};
  }

  __device__ void load_inputs(const WindowPair& pair, int first_k) {
    const Tap<int>* taps = arguments_.taps + first_k + threadIdx.x % 4;
#pragma unroll
    for (int i = 0; i < kTileK / 4; ++i) {
      const Tap<int> tap = taps[4 * i];
      inputs_[2 * i] = pair.windows[0].load_input(tap);
      inputs_[2 * i + 1] = pair.windows[1].load_input(tap);
    }
  }

  // Tensor cores truncate when they accumulate. To limit that error, they sum only one stage, and
  // start with the products of the low parts.
  __device__ void accumulate_stage(const float* high, const float* low, float (&sums)[kSumCount]) {
    const int stage = consumed_stage_count_ % kStageCount;
    const uint64_t high_weights = make_matrix_descriptor(storage_.stages[stage].high),
                   low_weights = make_matrix_descriptor(storage_.stages[stage].low);
    storage_.full[stage].wait_for_phase(consumed_stage_count_++ / kStageCount % 2);
    fence_wgmma();
#pragma unroll
    for (int i = 0; i < kWgmmaStepCount; ++i) {  // a descriptor's address is in units of 16 bytes
      issue_wgmma_tf32(stage_sums_, low + 4 * i, high_weights + 2 * i, i > 0);
      issue_wgmma_tf32(stage_sums_, high + 4 * i, low_weights + 2 * i, true);
    }
#pragma unroll
    for (int i = 0; i < kWgmmaStepCount; ++i) {
      issue_wgmma_tf32(stage_sums_, high + 4 * i, high_weights + 2 * i, true);
    }
    commit_wgmma_group();
    wait_wgmma_group<0>();
    fence_operand_registers(stage_sums_);
    if (threadIdx.x % kWarpSize == 0) storage_.empty[stage].arrive_locally();
#pragma unroll
    for (int i = 0; i < kSumCount; ++i) sums[i] += stage_sums_[i];
  }

  __device__ void recompute_in_float32(const Tile& tile, float (&sums)[kSumCount]) const {
    const Shape& shape = arguments_.shape;
    const WindowPair pair = make_windows(tile);
#pragma unroll
    for (float& sum : sums) sum = 0;
#pragma unroll 1
    for (int k = tile.first_k; k < tile.end_k; ++k) {
      const float inputs[] = {pair.windows[0].load_input(arguments_.taps[k]),
                              pair.windows[1].load_input(arguments_.taps[k])};
#pragma unroll
      for (int i = 0; i < kSumCount; ++i) {
        const int filter = min(get_filter_index(tile, i), shape.filters - 1);
        sums[i] += inputs[get_fragment_row(i)] * arguments_.weights[shape.weight_at(filter, 0) + k];
      }
    }
  }

  __device__ void store_sums(const Tile& tile, const float (&sums)[kSumCount]) const {
    const Shape& shape = arguments_.shape;
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      const int64_t offset = get_output_offset(shape, get_pixel_index(tile, row));
      const int remaining_filters =
          offset == kInvalidOffset ? 0 : shape.filters - get_filter_index(tile, 0);
      float* output = arguments_.outputs.get_element_pointer(tile.partition, 0) +
                      shape.out_at(0, get_filter_index(tile, 0), 0, 0) + offset;
#pragma unroll
      for (int i = 0; i < kFilters / 8; ++i, output += 8 * shape.get_output_plane_size()) {
        if (8 * i < remaining_filters) __stcs(output, sums[4 * i + 2 * row]);
        if (8 * i + 1 < remaining_filters)
          __stcs(output + shape.get_output_plane_size(), sums[4 * i + 2 * row + 1]);
      }
    }
  }

  const KernelArguments& arguments_;
  SharedStorage<kFilters>& storage_;
  unsigned consumed_stage_count_ = 0;
  float inputs_[kInputCount], stage_sums_[kSumCount] = {};
};

template <int kFilters, int kPixels>
__device__ void produce_weight_stages(const KernelArguments& arguments,
                                      SharedStorage<kFilters>& storage) {
  synchronize_grid_dependency();  // the previous kernel splits the weights
  unsigned produced_stage_count = 0;
  for (unsigned index = blockIdx.x; index < arguments.work_tile_count; index += gridDim.x) {
    const WorkTile<kFilters, kPixels> tile(arguments, index);
    for (int k = tile.first_k; k < tile.end_k; k += kTileK) {
      const int stage = produced_stage_count % kStageCount;
      storage.empty[stage].wait_for_phase(1 - produced_stage_count++ / kStageCount % 2);
      storage.full[stage].arrive_and_expect(sizeof storage.stages[stage]);
      load_tma(storage.stages[stage].high, arguments.high_weight_map, tile.first_filter, k,
               storage.full[stage]);
      load_tma(storage.stages[stage].low, arguments.low_weight_map, tile.first_filter, k,
               storage.full[stage]);
    }
  }
}

// The consumer warpgroups, followed by the producer's.
constexpr int get_block_threads(int tile_pixels) {
  return (tile_pixels / kWgmmaM + 1) * kWarpgroupSize;
}

template <int kFilters, int kPixels>
__global__ void __launch_bounds__(get_block_threads(kPixels), 1)
    persistent_conv_kernel(const __grid_constant__ KernelArguments arguments) {
  constexpr int kConsumerGroups = kPixels / kWgmmaM,
                kConsumerThreads = kConsumerGroups * kWarpgroupSize;
  extern __shared__ __align__(1024) uint8_t shared_bytes[];
  auto& storage = *reinterpret_cast<SharedStorage<kFilters>*>(shared_bytes);
  if (threadIdx.x < kStageCount) {
    storage.full[threadIdx.x].set_arrival_count(1);
    storage.empty[threadIdx.x].set_arrival_count(kConsumerThreads / kWarpSize);
  }
  fence_async_proxy();
  __syncthreads();
  if (threadIdx.x >= kConsumerThreads) {
    decrease_register_limit<kConsumerGroups == 2 ? 40 : 32>();
    if (threadIdx.x == kConsumerThreads)
      produce_weight_stages<kFilters, kPixels>(arguments, storage);
  } else {
    increase_register_limit<kConsumerGroups == 2 ? 232 : 160>();
    Consumer<kFilters, kPixels>(arguments, storage).compute_tiles();
  }
}

}  // namespace ladder::conv::split
