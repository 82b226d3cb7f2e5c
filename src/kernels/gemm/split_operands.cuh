// Splits float32 operands into pairs of fp16 matrices, in two passes.
//
// Each line (a row of op(A) or a column of op(B)) is multiplied by the power of two that brings its
// largest magnitude into [2^14, 2^15). A scaled value x is then stored as
//
//   high = fp16(x),  low = fp16((x - high) * 2^11)
//
// and high + low / 2^11 is within 2^-22 |x| of x, provided that x is 0, or finite and at least 2^-14
// in magnitude. Any other value marks its band of lines for the float32 kernel.
#pragma once

#include <cuda_fp16.h>

#include "kernels/cuda/dependent_launch.cuh"
#include "kernels/gemm/line_scales.cuh"

namespace ladder::gemm {

constexpr float kLowPartScale = 2048;

// A block processes 64 stored rows of 128 columns, and a thread 8 rows of 4 adjacent columns.
constexpr int kPassWarps = 8, kPassRowsPerThread = 8, kPassCols = 4 * kWarpSize;
using PassTiles = TileGrid<kPassWarps * kPassRowsPerThread, kPassCols>;

// With kTranspose, `high` and `low` are the transpose of `source`. kLinesAreRows refers to `source`.
template <bool kLinesAreRows, bool kTranspose>
struct SplitOperand {
  Matrix<const float> source;
  Matrix<__half> high, low;
  LineScales scales;

  __host__ __device__ int get_block_count() const { return PassTiles(source).size(); }

  // Loads the calling thread's values, with zeros out of bounds, and returns their offset.
  __device__ TileOffset load_values(int block_index, float (&values)[kPassRowsPerThread][4]) const {
    const TileOffset tile = PassTiles(source)[block_index];
    const int row = tile.row + threadIdx.y * kPassRowsPerThread, col = tile.col + threadIdx.x * 4;
#pragma unroll
    for (int i = 0; i < kPassRowsPerThread; ++i) {
      const int remaining_columns = row + i < source.rows ? source.cols - col : 0;
      const float* pointer = source.get_element_pointer(row + i, col);
      float4 vector{};
      if (source.is_vectorizable()) {
        if (remaining_columns > 0) vector = __ldg(reinterpret_cast<const float4*>(pointer));
      } else {
        vector = {remaining_columns > 0 ? __ldg(pointer) : 0,
                  remaining_columns > 1 ? __ldg(pointer + 1) : 0,
                  remaining_columns > 2 ? __ldg(pointer + 2) : 0,
                  remaining_columns > 3 ? __ldg(pointer + 3) : 0};
      }
      values[i][0] = vector.x, values[i][1] = vector.y, values[i][2] = vector.z,
      values[i][3] = vector.w;
    }
    return {row, col};
  }

  __device__ void compute_absmax(int block_index) const {
    float values[kPassRowsPerThread][4];
    const TileOffset offset = load_values(block_index, values);
    uint32_t row_absmax[kPassRowsPerThread] = {}, col_absmax[4] = {};
#pragma unroll
    for (int i = 0; i < kPassRowsPerThread * 4; ++i) {
      const uint32_t magnitude = __float_as_uint(values[i / 4][i % 4]) & 0x7fffffff;
      row_absmax[i / 4] = max(row_absmax[i / 4], magnitude);
      col_absmax[i % 4] = max(col_absmax[i % 4], magnitude);
    }
    // An out-of-bounds line has the magnitude 0, so it is never recorded.
    const auto record_absmax = [&](int line, uint32_t magnitude) {
      if (magnitude != 0) atomicMax(scales.absmax_bits + line, magnitude);
    };
    if constexpr (kLinesAreRows) {
      uint32_t lane_absmax = 0;  // lane i records row i
#pragma unroll
      for (int i = 0; i < kPassRowsPerThread; ++i) {
        const uint32_t absmax = __reduce_max_sync(kAllLanes, row_absmax[i]);
        if (threadIdx.x == i) lane_absmax = absmax;
      }
      record_absmax(offset.row + threadIdx.x, lane_absmax);
    } else {
      __shared__ uint4 warp_absmax[kPassWarps][kWarpSize];
      warp_absmax[threadIdx.y][threadIdx.x] = {col_absmax[0], col_absmax[1], col_absmax[2],
                                               col_absmax[3]};
      __syncthreads();
      const int tile_col = threadIdx.y * kWarpSize + threadIdx.x;
      if (tile_col >= kPassCols) return;
      uint32_t absmax = 0;
      for (const auto& warp_row : warp_absmax)
        absmax = max(absmax, reinterpret_cast<const uint32_t*>(warp_row)[tile_col]);
      record_absmax(offset.col - 4 * threadIdx.x + tile_col, absmax);
    }
  }

  // A thread writes vectors of 4 elements along its rows or, transposed, of 8 along its columns. The
  // padding of `high` and `low` holds the end of a vector that starts in bounds.
  __device__ void split_values(int block_index) const {
    constexpr int kVectorCount = kTranspose ? 4 : kPassRowsPerThread,
                  kVectorLength = kTranspose ? kPassRowsPerThread : 4;
    using Vector = std::conditional_t<kTranspose, uint4, uint2>;
    float values[kPassRowsPerThread][4];
    const TileOffset offset = load_values(block_index, values);
    synchronize_grid_dependency();  // on compute_absmax_kernel
    if (offset.row >= source.rows || offset.col >= source.cols) return;
    const int first_line = kLinesAreRows ? offset.row : offset.col;
    float factors[kLinesAreRows ? kPassRowsPerThread : 4];
#pragma unroll
    for (int i = 0; i < int(sizeof factors / sizeof(float)); ++i)
      factors[i] = __int_as_float((127 + scales.get_scale_exponent(first_line + i)) << 23);

    const TileOffset output = kTranspose ? TileOffset{offset.col, offset.row} : offset;
    bool is_representable = true;
#pragma unroll
    for (int i = 0; i < kVectorCount; ++i) {
      alignas(Vector) __half highs[kVectorLength], lows[kVectorLength];
#pragma unroll
      for (int j = 0; j < kVectorLength; ++j) {
        const int row = kTranspose ? j : i, col = kTranspose ? i : j;
        const float x = values[row][col] * factors[kLinesAreRows ? row : col];
        is_representable &= values[row][col] == 0 || (fabsf(x) >= 0x1p-14f && fabsf(x) < 0x1p15f);
        highs[j] = __float2half_rn(x);
        lows[j] = __float2half_rn((x - __half2float(highs[j])) * kLowPartScale);
      }
      if (output.row + i >= (kTranspose ? source.cols : source.rows)) break;
      *reinterpret_cast<Vector*>(high.get_element_pointer(output.row + i, output.col)) =
          *reinterpret_cast<const Vector*>(highs);
      *reinterpret_cast<Vector*>(low.get_element_pointer(output.row + i, output.col)) =
          *reinterpret_cast<const Vector*>(lows);
    }
    if (!is_representable) scales.mark_for_fallback(first_line);
  }
};

// The first pass runs forwards through A and then B. The second runs backwards, so that it starts
// with the data that is still in the L2 cache.
template <class OperandA, class OperandB>
__global__ void __launch_bounds__(kPassWarps* kWarpSize)
    compute_absmax_kernel(OperandA a, OperandB b) {
  trigger_launch_completion();
  const int block_index = blockIdx.x;
  block_index < a.get_block_count() ? a.compute_absmax(block_index)
                                    : b.compute_absmax(block_index - a.get_block_count());
}

template <class OperandA, class OperandB>
__global__ void __launch_bounds__(kPassWarps* kWarpSize)
    split_operands_kernel(OperandA a, OperandB b) {
  trigger_launch_completion();
  const int block_index = gridDim.x - 1 - blockIdx.x;
  block_index < a.get_block_count() ? a.split_values(block_index)
                                    : b.split_values(block_index - a.get_block_count());
}

template <class OperandA, class OperandB>
void launch_split_passes(const OperandA& a, const OperandB& b, cudaStream_t stream) {
  const dim3 grid(a.get_block_count() + b.get_block_count()), block(kWarpSize, kPassWarps);
  compute_absmax_kernel<<<grid, block, 0, stream>>>(a, b);
  launch_dependent_kernel(split_operands_kernel<OperandA, OperandB>, grid, block, 0, stream, a, b);
}

}  // namespace ladder::gemm
