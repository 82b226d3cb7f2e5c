// Stores the output of one thread of the packed kernel in aligned vectors, for any image width.
#pragma once

#include "kernels/cuda/ptx/integer.cuh"
#include "kernels/entropy/packed_loader.cuh"

namespace ladder::entropy::packed {

// Advances down the output by one row at a time. In an unaligned row, a thread's vector starts
// `peel` columns after its first column, and takes its last elements from the next lane.
template <Alignment kAlignment>
class Epilogue {
 public:
  __device__ Epilogue(const LevelImage& image, int row, int col)
      : output_(image.output + int64_t{row} * image.cols + col), cols_(image.cols) {
    const int lane = threadIdx.x % kWarpSize, remaining_columns = image.cols - col;
#pragma unroll
    for (int peel = 0; peel < kColumnsPerThread; ++peel) {
      const bool has_vector =
          remaining_columns >= peel + kColumnsPerThread && (peel == 0 || lane < kWarpSize - 1);
      const bool previous_lane_has_vector = lane > 0 && col > 0 && remaining_columns >= peel;
      store_masks_ |= has_vector << (8 * peel + kColumnsPerThread);
#pragma unroll
      for (int i = 0; i < kColumnsPerThread; ++i) {
        const bool is_in_vector = i < peel ? previous_lane_has_vector : has_vector;
        store_masks_ |= (i < remaining_columns && !is_in_vector) << (8 * peel + i);
      }
    }
  }

  // All lanes of a warp must call this, for row indices that are equal modulo 4.
  __device__ void store_row(const float (&values)[kColumnsPerThread], bool is_in_bounds) {
    if constexpr (kAlignment == Alignment::kRows) {
      if (is_in_bounds) store_vector(output_, values);
    } else {
      const uint32_t masks = is_in_bounds ? store_masks_ : 0;
      if (phase_ & 2) {
        phase_ & 1 ? store_peeled<1>(values, masks) : store_peeled<2>(values, masks);
      } else {
        phase_ & 1 ? store_peeled<3>(values, masks) : store_peeled<0>(values, masks);
      }
      phase_ += cols_;
    }
    output_ += cols_;
    prevent_rematerialization(output_);
  }

 private:
  __device__ static void store_vector(float* destination,
                                      const float (&values)[kColumnsPerThread]) {
    __stcs(reinterpret_cast<float4*>(destination), {values[0], values[1], values[2], values[3]});
  }

  template <int kPeel>
  __device__ void store_peeled(const float (&values)[kColumnsPerThread], uint32_t masks) const {
    float vector[kColumnsPerThread];
#pragma unroll
    for (int i = kPeel; i < kPeel + kColumnsPerThread; ++i) {
      vector[i - kPeel] = i < kColumnsPerThread
                              ? values[i]
                              : __shfl_down_sync(kAllLanes, values[i % kColumnsPerThread], 1);
    }
    if (masks & 1 << (8 * kPeel + kColumnsPerThread)) store_vector(output_ + kPeel, vector);
#pragma unroll
    for (int i = 0; i < kColumnsPerThread; ++i) {
      if (masks & 1 << (8 * kPeel + i)) __stcs(output_ + i, values[i]);
    }
  }

  float* output_;
  const int cols_;
  // The address of output_ in floats. Only its low 2 bits are used, which are equal in all lanes.
  uint32_t phase_ =
      __shfl_sync(kAllLanes, uint32_t(reinterpret_cast<uintptr_t>(output_) / sizeof(float)), 0);
  // One byte for each value of `peel`. Bit 4 enables the vector store. Bits 0 to 3 enable scalar
  // stores of the values that are in no vector, at the ends of a warp or of a row.
  uint32_t store_masks_ = 0;
};

}  // namespace ladder::entropy::packed
