#include "kernels/conv/register_plan.cuh"

#include <iterator>

namespace ladder::conv {
namespace {

template <int kCount>
struct alignas(kCount * sizeof(float)) FloatVector {
  float values[kCount];
};

// Loads destination[i] = row[x + i] for i in [kBegin, kEnd), with the widest aligned accesses. x and
// `width` are multiples of kAlignment, so an access is entirely in the image or in the padding.
template <int kBegin, int kEnd, int kAlignment>
__device__ void load_row(float* destination, const float* __restrict__ row, int x, int width) {
  constexpr auto can_access = [](int count) {
    return count <= kAlignment && kBegin % count == 0 && kBegin + count <= kEnd;
  };
  constexpr int kAccessWidth = can_access(4) ? 4 : can_access(2) ? 2 : 1;
  FloatVector<kAccessWidth> vector = {};
  if (unsigned(x + kBegin) < unsigned(width)) {
    vector = *reinterpret_cast<const FloatVector<kAccessWidth>*>(row + x + kBegin);
  }
#pragma unroll
  for (int i = 0; i < kAccessWidth; ++i) destination[kBegin + i] = vector.values[i];
  if constexpr (kBegin + kAccessWidth < kEnd)
    load_row<kBegin + kAccessWidth, kEnd, kAlignment>(destination, row, x, width);
}

// One thread's accumulators: kRows x kColumns outputs from (y, x), for each of kFilters filters.
template <int kFilters, int kRows, int kColumns>
struct ThreadTile {
  __device__ explicit ThreadTile(const OutputTileGrid& tiles)
      : block_tile(tiles.get_block_tile()),
        y(block_tile.top + threadIdx.y * kRows),
        x(block_tile.left + threadIdx.x * kColumns) {}

  // An incomplete group of filters repeats the last filter, and does not store the duplicates.
  __device__ int get_filter_index(const Shape& shape, int f) const {
    return min(block_tile.filter + f, shape.filters - 1);
  }

  __device__ void store_sums(const Shape& shape, float* __restrict__ output) const {
#pragma unroll
    for (int f = 0; f < kFilters; ++f) {
      float* destination = output + shape.out_at(block_tile.image, block_tile.filter + f, y, x);
#pragma unroll
      for (int i = 0; i < kRows; ++i, destination += shape.out_width) {
        if (block_tile.filter + f < shape.filters && y + i < shape.out_height) {
          *reinterpret_cast<FloatVector<kColumns>*>(destination) = sums[f][i];
        }
      }
    }
  }

  OutputTile block_tile;
  int y, x;
  FloatVector<kColumns> sums[kFilters][kRows] = {};
};

// ---- The unrolled kernel: a compile-time kernel size and stride ---------------------------------

// One channel's weights for a group of filters, aligned for 16-byte loads from shared memory.
template <int kKernelSize, int kFilters>
struct alignas(kVectorWidth * sizeof(float)) ChannelWeights {
  float values[kFilters][kKernelSize * kKernelSize];
};

template <int kKernelSize, int kStride, int kFilters, int kRows, int kColumns>
__global__ void __launch_bounds__(kRegisterBlockThreads, kRegisterBlocksPerSm)
    unrolled_conv_kernel(Shape shape, OutputTileGrid tiles, const float* __restrict__ input,
                         const float* __restrict__ weights, float* __restrict__ output) {
  constexpr int kInputRows = (kRows - 1) * kStride + kKernelSize,
                kInputColumns = (kColumns - 1) * kStride + kKernelSize;
  constexpr int kHalo = kKernelSize / 2, kTapCount = kKernelSize * kKernelSize;
  ThreadTile<kFilters, kRows, kColumns> tile(tiles);

  extern __shared__ float4 weight_storage[];
  auto* shared_weights = reinterpret_cast<ChannelWeights<kKernelSize, kFilters>*>(weight_storage);
  for (int i = threadIdx.y * blockDim.x + threadIdx.x; i < shape.get_reduction_size() * kFilters;
       i += kRegisterBlockThreads) {
    const int tap = i % kTapCount, f = i / kTapCount % kFilters, c = i / kTapCount / kFilters;
    shared_weights[c].values[f][tap] =
        weights[shape.weight_at(tile.get_filter_index(shape, f), c) + tap];
  }
  __syncthreads();
  if (tile.y >= shape.out_height || tile.x >= shape.out_width) return;

  const int top = shape.origin(tile.y), center_x = shape.origin(tile.x) + kHalo;
#pragma unroll 1
  for (int c = 0; c < shape.channels; ++c) {
    float inputs[kInputRows][kInputColumns];
    const float* row = input + shape.in_at(tile.block_tile.image, c, top, 0);
#pragma unroll
    for (int i = 0; i < kInputRows; ++i, row += shape.width) {
      const int width = shape.inside(top + i, 0) ? shape.width : 0;
      load_row<-kHalo, kInputColumns - kHalo, kColumns>(inputs[i] + kHalo, row, center_x, width);
    }
#pragma unroll
    for (int i = 0; i < kFilters * kTapCount; ++i) {
      const int f = i / kTapCount, dy = i % kTapCount / kKernelSize, dx = i % kKernelSize;
      const float weight = shared_weights[c].values[f][i % kTapCount];
#pragma unroll
      for (int j = 0; j < kRows * kColumns; ++j) {
        const int y = j / kColumns, x = j % kColumns;
        tile.sums[f][y].values[x] += weight * inputs[y * kStride + dy][x * kStride + dx];
      }
    }
  }
  tile.store_sums(shape, output);
}

// ---- The generic kernel: any kernel size and stride ---------------------------------------------

// Accumulates the kGroupSize filter rows dy, dy + stride, and so on. They read the same inputs,
// shifted by one output row, so one load of an input column serves all of them.
template <int kGroupSize, int kFilters, int kRows>
__device__ void accumulate_row_group(ThreadTile<kFilters, kRows, 1>& tile, const Shape& shape,
                                     int dy, const float* __restrict__ input,
                                     const float* __restrict__ weights) {
  const int top = shape.origin(tile.y) + dy, left = shape.origin(tile.x);
  const int first_dx = max(-left, 0),
            end_dx = min(shape.kernel, shape.width - max(left, 0) + first_dx);
  const int64_t input_step = int64_t{shape.stride} * shape.width;
  const int weight_step = shape.stride * shape.kernel;
  for (int c = 0; c < shape.channels; ++c) {
    const float* window = input + shape.in_at(tile.block_tile.image, c, top, left);
#pragma unroll 3
    for (int dx = first_dx; dx < end_dx; ++dx) {
      float inputs[kRows + kGroupSize - 1];
#pragma unroll
      for (int i = 0; i < kRows + kGroupSize - 1; ++i) {
        inputs[i] = shape.inside(top + i * shape.stride, 0) ? window[i * input_step + dx] : 0;
      }
#pragma unroll
      for (int n = 0; n < kFilters * kGroupSize; ++n) {
        const int f = n / kGroupSize, tap = n % kGroupSize;
        const float weight = weights[shape.weight_at(tile.get_filter_index(shape, f), c, dy, dx) +
                                     tap * weight_step];
#pragma unroll
        for (int i = 0; i < kRows; ++i) tile.sums[f][i].values[0] += weight * inputs[i + tap];
      }
    }
  }
}

// Accumulates all filter rows dy, dy + stride, and so on, in groups of decreasing size.
template <int kGroupSize, class Tile>
__device__ void accumulate_filter_rows(Tile& tile, const Shape& shape, int dy, const float* input,
                                       const float* weights) {
  for (; dy + (kGroupSize - 1) * shape.stride < shape.kernel; dy += kGroupSize * shape.stride)
    accumulate_row_group<kGroupSize>(tile, shape, dy, input, weights);
  if constexpr (kGroupSize > 1)
    accumulate_filter_rows<kGroupSize / 2>(tile, shape, dy, input, weights);
}

template <int kFilters, int kRows>
__global__ void __launch_bounds__(kRegisterBlockThreads, kRegisterBlocksPerSm)
    generic_conv_kernel(Shape shape, OutputTileGrid tiles, const float* __restrict__ input,
                        const float* __restrict__ weights, float* __restrict__ output) {
  constexpr int kMaxGroupSize = 8;
  ThreadTile<kFilters, kRows, 1> tile(tiles);
  if (tile.y >= shape.out_height || tile.x >= shape.out_width) return;
  for (int dy = 0; dy < min(shape.stride, shape.kernel); ++dy)
    accumulate_filter_rows<kMaxGroupSize>(tile, shape, dy, input, weights);
  tile.store_sums(shape, output);
}

// ---- Dispatch -----------------------------------------------------------------------------------

using RegisterKernel = void (*)(Shape, OutputTileGrid, const float*, const float*, float*);

template <int kKernelSize, int kStride, int kFilters, int kColumns>
RegisterKernel get_unrolled_kernel() {
  constexpr int kRows = get_unrolled_tile_rows({kKernelSize, kStride}, kFilters, kColumns);
  return unrolled_conv_kernel<kKernelSize, kStride, kFilters, kRows, kColumns>;
}

// Returns the instantiation for `config`, searching kUnrolledGeometries from kIndex.
template <int kFilters, size_t kIndex = 0>
RegisterKernel find_register_kernel(const Shape& shape, const RegisterConfig& config) {
  if constexpr (kIndex == std::size(kUnrolledGeometries)) {
    if (config.tile_rows == kGenericTallRows)
      return generic_conv_kernel<kFilters, kGenericTallRows>;
    return generic_conv_kernel<kFilters, kGenericShortRows>;
  } else {
    constexpr int kKernelSize = kUnrolledGeometries[kIndex].kernel_size,
                  kStride = kUnrolledGeometries[kIndex].stride;
    if (!config.is_unrolled || shape.kernel != kKernelSize || shape.stride != kStride)
      return find_register_kernel<kFilters, kIndex + 1>(shape, config);
    if constexpr (kStride == 1) {
      if (config.tile_columns == kVectorWidth)
        return get_unrolled_kernel<kKernelSize, kStride, kFilters, kVectorWidth>();
    }
    return get_unrolled_kernel<kKernelSize, kStride, kFilters, 1>();
  }
}

RegisterKernel get_register_kernel(const Shape& shape, const RegisterConfig& config) {
  constexpr decltype(&find_register_kernel<1>) kFunctionsByFilterCount[kMaxThreadTileFilters] = {
      find_register_kernel<1>, find_register_kernel<2>, find_register_kernel<3>,
      find_register_kernel<4>};
  return kFunctionsByFilterCount[config.tile_filters - 1](shape, config);
}

}  // namespace

RegisterPlan::KernelLaunch::KernelLaunch(const Shape& shape, bool is_aligned)
    : config(select_register_config(shape, is_aligned)),
      tiles(shape, dim3(config.block_width * config.tile_columns,
                        config.block_height * config.tile_rows, config.tile_filters)),
      kernel(get_register_kernel(shape, config)) {}

RegisterPlan::RegisterPlan(const Shape& shape)
    : shape_(shape), aligned_launch_(shape, true), unaligned_launch_(shape, false) {}

std::string RegisterPlan::get_code_path() const {
  const RegisterConfig& config = aligned_launch_.config;
  return format_text("%s kernel with register tiles of %dx%dx%d",
                     config.is_unrolled ? "unrolled" : "generic", config.tile_filters,
                     config.tile_rows, config.tile_columns);
}

void RegisterPlan::launch(const Arguments& arguments, void* /*workspace*/,
                          cudaStream_t stream) const {
  const KernelLaunch& selected =
      is_vector_aligned(arguments.input) && is_vector_aligned(arguments.output) ? aligned_launch_
                                                                                : unaligned_launch_;
  const auto kernel = selected.kernel;
  const dim3 block(selected.config.block_width, selected.config.block_height);
  kernel<<<selected.tiles.get_block_count(), block, selected.config.shared_bytes, stream>>>(
      shape_, selected.tiles, arguments.input, arguments.weights, arguments.output);
}

}  // namespace ladder::conv
