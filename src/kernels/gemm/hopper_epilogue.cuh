// The epilogue of the Hopper kernels. A lane's accumulators are scattered over many rows of C, so a
// warp gathers them in a subtile in shared memory, which the TMA stores while the warp continues.
#pragma once

#include "kernels/cuda/ptx/tma.cuh"
#include "kernels/cuda/tensor_map.cuh"
#include "kernels/gemm/tile_scheduler.cuh"

namespace ladder::gemm {

constexpr int kSubtileRows = 16, kSubtileCols = hopper::kBoxRowBytes / sizeof(float);
constexpr int kAccumulatorsPerSubtile = kSubtileRows * kSubtileCols / kWarpSize;

template <class T>
CUtensorMap make_tensor_map(const Matrix<T>& matrix, int box_rows) {
  return hopper::make_tensor_map(matrix.data, matrix.rows, matrix.cols, matrix.leading_dimension,
                                 box_rows);
}

// Stored with the TMA's 128-byte swizzle.
struct alignas(1024) EpilogueSubtile {
  float values[kSubtileRows][kSubtileCols];
  __device__ float& get_element(int row, int col) { return values[row][col ^ row % 8 * 4]; }
};

struct EpilogueParams {
  CUtensorMap map;
  Matrix<float> output;
  bool uses_tma;  // which needs 16-byte aligned rows
};

// One warp's epilogue. It is double-buffered: one subtile is filled while the other is stored.
class Epilogue {
 public:
  __device__ Epilogue(const EpilogueParams& params, EpilogueSubtile* buffers)
      : params_(params), buffers_(buffers) {}

  // Stores the 16 x 32 elements at `offset`, from 16 accumulators of each lane.
  __device__ void store_subtile(const float* accumulators, TileOffset offset) {
    const int lane = threadIdx.x % kWarpSize;
    EpilogueSubtile& subtile = buffers_[buffer_index_ ^= 1];
    hopper::wait_tma_stores<1>();
    __syncwarp();
#pragma unroll
    for (int i = 0; i < kAccumulatorsPerSubtile; i += 2) {
      float& first = subtile.get_element(lane / 4 + i % 4 * 4, i / 4 * 8 + lane % 4 * 2);
      reinterpret_cast<float2&>(first) = {accumulators[i], accumulators[i + 1]};
    }
    if (params_.uses_tma) {
      hopper::fence_async_proxy();
      __syncwarp();
      if (lane == 0) hopper::store_tma(params_.map, offset.row, offset.col, &subtile);
      return;
    }
    // Without the TMA, the warp stores one row at a time.
    __syncwarp();
    const Matrix<float>& output = params_.output;
    const int valid_rows = offset.col + lane < output.cols ? output.rows - offset.row : 0;
    float* destination = output.get_element_pointer(offset.row, offset.col + lane);
#pragma unroll 8
    for (int row = 0; row < kSubtileRows; ++row, destination += output.leading_dimension) {
      const float value = subtile.get_element(row, lane);
      if (row < valid_rows) *destination = value;
    }
  }

  // Stores kCount subtiles that are adjacent along a row.
  template <int kCount>
  __device__ void store_subtiles(const float* accumulators, TileOffset offset) {
#pragma unroll
    for (int i = 0; i < kCount; ++i)
      store_subtile(accumulators + i * kAccumulatorsPerSubtile,
                    {offset.row, offset.col + i * kSubtileCols});
  }

 private:
  const EpilogueParams& params_;
  EpilogueSubtile* buffers_;
  int buffer_index_ = 0;
};

}  // namespace ladder::gemm
