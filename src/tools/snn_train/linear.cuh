// The matrix products of a layer: the forward pass, the input gradient and the weight gradient.
//
// Every array is [row][column]. A row is a pixel, a neuron or a spike, in the network's order. A
// column is one image of the batch at one time step, so a warp's accesses are coalesced and its lanes
// use the same weights. The first layer's input is constant in time, so it has one column per image.
#pragma once

#include "kernels/cuda/reduction.cuh"
#include "snn/common/network.h"

namespace snn::training {

using ladder::kWarpSize;
using ladder::sum_over_block;
using ladder::sum_over_warp;

constexpr int kStepCount = kMainArchitecture.step_count;
constexpr int kProductWarps = 8;                // in a block of product_kernel
constexpr int kColumnsPerWarp = 4 * kWarpSize;  // a lane has one float4

template <int kLayer, int kBatchSize>
constexpr int kColumnCount = kLayer == 0 ? kBatchSize : kStepCount * kBatchSize;

template <int kLayer>
constexpr int kSpatialSize = get_main_layer<kLayer>().places();

__device__ inline void add_scaled(float4& sum, float scale, float4 v) {
  sum = {sum.x + scale * v.x, sum.y + scale * v.y, sum.z + scale * v.z, sum.w + scale * v.w};
}

// ---- The forward pass and the input gradient ----------------------------------------------------

// The input gradient (kIsBackward) is the same product with the weights transposed. That requires
// convolution windows that do not overlap, which is true of every layer but the first.
template <int kLayer, int kBatchSize, bool kIsBackward>
struct ProductTiling {
  static constexpr int kFilterCount = get_main_layer<kLayer>().filters;
  static constexpr int kTermCount = get_main_layer<kLayer>().terms();
  static constexpr int kReductionSize = kIsBackward ? kFilterCount : kTermCount;
  static constexpr int kOutputCount = kIsBackward ? kTermCount : kFilterCount;

  // A tile is kTileRows outputs at one spatial index, for kColumnsPerWarp columns. A long reduction is
  // partitioned among the warps of a block (sliced-K).
  static constexpr int kTileRows = kOutputCount % 8 == 0 ? 8 : 10;
  static constexpr int kPartitionCount = kReductionSize > 32 ? kProductWarps : 1;
  static constexpr int kColumnTiles = kColumnCount<kLayer, kBatchSize> / kColumnsPerWarp;
  static constexpr int kTileCount = kOutputCount / kTileRows * kSpatialSize<kLayer> * kColumnTiles;
  static constexpr int kBlockCount = ladder::ceil_div(kTileCount * kPartitionCount, kProductWarps);

  // The row of the neuron of filter `index`, or else of the input of term `index`.
  __device__ static int get_row(bool is_filter, int spatial_index, int index) {
    return is_filter ? index * kSpatialSize<kLayer> + spatial_index
                     : get_main_layer<kLayer>().input_at(spatial_index, index);
  }

  __device__ static int get_weight_index(int output_index, int k) {
    return kIsBackward ? k * kTermCount + output_index : output_index * kTermCount + k;
  }
};

template <int kLayer, int kBatchSize, bool kIsBackward>
__global__ void __launch_bounds__(kProductWarps* kWarpSize)
    product_kernel(const float* __restrict__ weights, const float4* __restrict__ input,
                   float4* __restrict__ output) {
  using Tiling = ProductTiling<kLayer, kBatchSize, kIsBackward>;
  constexpr int kVectorsPerRow = kColumnCount<kLayer, kBatchSize> / 4;
  constexpr int kPartitionSize = ladder::ceil_div(Tiling::kReductionSize, Tiling::kPartitionCount);
  constexpr bool kHasRemainder = kPartitionSize * Tiling::kPartitionCount > Tiling::kReductionSize;
  const int warp = threadIdx.y;
  const int tile = (blockIdx.x * kProductWarps + warp) / Tiling::kPartitionCount;
  if (tile >= Tiling::kTileCount) return;
  const int column = tile % Tiling::kColumnTiles * kWarpSize + threadIdx.x;
  const int spatial_index = tile / Tiling::kColumnTiles % kSpatialSize<kLayer>;
  const int first_output = tile / Tiling::kColumnTiles / kSpatialSize<kLayer> * Tiling::kTileRows;

  float4 sums[Tiling::kTileRows] = {};
#pragma unroll
  for (int i = 0; i < kPartitionSize; ++i) {
    const int k = warp % Tiling::kPartitionCount * kPartitionSize + i;
    if (kHasRemainder && k >= Tiling::kReductionSize) break;
    const float4 values =
        input[Tiling::get_row(kIsBackward, spatial_index, k) * kVectorsPerRow + column];
#pragma unroll
    for (int row = 0; row < Tiling::kTileRows; ++row)
      add_scaled(sums[row], weights[Tiling::get_weight_index(first_output + row, k)], values);
  }

  const auto store_row = [&](int row, float4 sum) {
    output[Tiling::get_row(!kIsBackward, spatial_index, first_output + row) * kVectorsPerRow +
           column] = sum;
  };
  if constexpr (Tiling::kPartitionCount == 1) {
#pragma unroll
    for (int row = 0; row < Tiling::kTileRows; ++row) store_row(row, sums[row]);
  } else {
    static_assert(Tiling::kTileRows == kProductWarps, "each warp reduces one row of the tile");
    __shared__ float4 partial_sums[kProductWarps][Tiling::kTileRows][kWarpSize];
#pragma unroll
    for (int row = 0; row < Tiling::kTileRows; ++row)
      partial_sums[warp][row][threadIdx.x] = sums[row];
    __syncthreads();
    float4 sum = {};
    for (const auto& partition : partial_sums) add_scaled(sum, 1, partition[warp][threadIdx.x]);
    store_row(warp, sum);
  }
}

// ---- The weight gradient ------------------------------------------------------------------------

// A warp sums a tile of filters x terms over one partition of the spatial indices (split-K). The
// optimizer adds the partitions in a fixed order, so that, unlike with atomics, training is
// deterministic.
template <int kLayer>
struct WeightGradientTiling {
  static constexpr int kFilterCount = get_main_layer<kLayer>().filters;
  static constexpr int kTermCount = get_main_layer<kLayer>().terms();
  static constexpr int kTileFilters = kFilterCount == 10 ? 10 : 8;
  static constexpr int kTileTerms = kTermCount % 5 == 0 ? 5 : 4;
  static constexpr int kPartitionSize = kLayer == 0 ? 4 : 1;
  static constexpr int kPartitionCount = kSpatialSize<kLayer> / kPartitionSize;
  static constexpr int kTermTiles = kTermCount / kTileTerms;
  static constexpr int kTileCount = kFilterCount / kTileFilters * kTermTiles;
};

// `partial_gradients` is [partition][filter][term].
template <int kLayer, int kBatchSize>
__global__ void weight_gradient_kernel(const float4* __restrict__ input,
                                       const float4* __restrict__ output_gradient,
                                       float* __restrict__ partial_gradients) {
  using Tiling = WeightGradientTiling<kLayer>;
  constexpr Geometry layer = get_main_layer<kLayer>();
  constexpr int kVectorsPerRow = kColumnCount<kLayer, kBatchSize> / 4;
  constexpr int kColumnTiles = kVectorsPerRow / kWarpSize;
  const int grid_warp = blockIdx.x * blockDim.y + threadIdx.y;
  const int partition = grid_warp / Tiling::kTileCount;
  if (partition >= Tiling::kPartitionCount) return;
  const int first_filter =
      grid_warp % Tiling::kTileCount / Tiling::kTermTiles * Tiling::kTileFilters;
  const int first_term = grid_warp % Tiling::kTermTiles * Tiling::kTileTerms;

  float sums[Tiling::kTileFilters][Tiling::kTileTerms] = {};
#pragma unroll 2
  for (int i = 0; i < Tiling::kPartitionSize * kColumnTiles; ++i) {
    const int spatial_index = partition * Tiling::kPartitionSize + i / kColumnTiles;
    const int column = i % kColumnTiles * kWarpSize + threadIdx.x;
    float4 inputs[Tiling::kTileTerms];
#pragma unroll
    for (int t = 0; t < Tiling::kTileTerms; ++t)
      inputs[t] = input[layer.input_at(spatial_index, first_term + t) * kVectorsPerRow + column];
#pragma unroll
    for (int f = 0; f < Tiling::kTileFilters; ++f) {
      const int neuron = (first_filter + f) * kSpatialSize<kLayer> + spatial_index;
      const float4 dy = output_gradient[neuron * kVectorsPerRow + column];
#pragma unroll
      for (int t = 0; t < Tiling::kTileTerms; ++t) {
        const float4 x = inputs[t];
        sums[f][t] = fmaf(dy.x, x.x, fmaf(dy.y, x.y, fmaf(dy.z, x.z, fmaf(dy.w, x.w, sums[f][t]))));
      }
    }
  }
#pragma unroll
  for (int i = 0; i < Tiling::kTileFilters * Tiling::kTileTerms; ++i) {
    const int f = i / Tiling::kTileTerms, t = i % Tiling::kTileTerms;
    const float sum = sum_over_warp(sums[f][t]);
    if (threadIdx.x == 0) {
      const int row = partition * Tiling::kFilterCount + first_filter + f;
      partial_gradients[row * Tiling::kTermCount + first_term + t] = sum;
    }
  }
}

}  // namespace snn::training
