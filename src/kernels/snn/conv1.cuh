// The first layer of the fused kernel, from a block's pixels to pooled spikes. Its input is the same
// at every time step, so its convolution is computed once.
#pragma once

#include <cuda_fp16.h>

#include "kernels/snn/fragments.cuh"

namespace ladder::snn {

// A block's images in shared memory, as pairs of float16 values pixel - kPixelOffset. The padding
// puts eight consecutive images in different banks.
constexpr int kPairsPerImage = kPixels / 2 + 4;
using PixelTile = uint32_t[kImagesPerBlock][kPairsPerImage];

// Converts the two bytes of `packed_pixels` that `selector` selects. With 0x64 as its high byte, a
// pixel is the float16 value 1024 + pixel.
__device__ inline uint32_t convert_pixel_pair(uint32_t packed_pixels, uint32_t selector) {
  const uint32_t biased = __byte_perm(packed_pixels, 0x64, selector);
  const __half2 centered =
      reinterpret_cast<const __half2&>(biased) - __float2half2_rn(1024 + kPixelOffset);
  return reinterpret_cast<const uint32_t&>(centered);
}

// The images from `image_count` on are black.
__device__ inline void load_pixel_tile(PixelTile& pixels, const uint8_t* images, int image_count) {
  constexpr int kVectorsPerImage = kPixels / sizeof(uint4);
  constexpr uint32_t kLowPair = 0x4140, kHighPair = 0x4342;
  for (int i = threadIdx.x; i < kImagesPerBlock * kVectorsPerImage; i += kThreadsPerBlock) {
    const uint4 bytes =
        i < image_count * kVectorsPerImage ? reinterpret_cast<const uint4*>(images)[i] : uint4{};
    uint4* destination =
        reinterpret_cast<uint4*>(pixels[i / kVectorsPerImage]) + i % kVectorsPerImage * 2;
    destination[0] = {convert_pixel_pair(bytes.x, kLowPair), convert_pixel_pair(bytes.x, kHighPair),
                      convert_pixel_pair(bytes.y, kLowPair),
                      convert_pixel_pair(bytes.y, kHighPair)};
    destination[1] = {convert_pixel_pair(bytes.z, kLowPair), convert_pixel_pair(bytes.z, kHighPair),
                      convert_pixel_pair(bytes.w, kLowPair),
                      convert_pixel_pair(bytes.w, kHighPair)};
  }
  // The last K tile of an image includes one pair of the padding, which must not be NaN.
  if (threadIdx.x < kImagesPerBlock) pixels[threadIdx.x][kPixels / 2] = 0;
}

// Computes one pooling window at a time, whose six image rows are six K tiles. The head is filters 0
// to 7, and the tail is filters 8 and 9: see make_conv1_matrix() in packed_weights.cu.
class Conv1 {
 public:
  __device__ explicit Conv1(const PackedLayer& layer)
      : head_epilogue_(load_epilogue(layer, 0)), tail_epilogue_(load_epilogue(layer, 2)) {
#pragma unroll
    for (int i = 0; i < 3 * kConv1WindowRows; ++i)
      weights_[i / kConv1WindowRows][i % kConv1WindowRows] = load_weights(layer, i);
  }

  // Computes, for every time step, the inputs of conv2 at one of its 4 x 4 spatial indices.
  template <int kMaxSteps>
  __device__ void compute_spikes(const PixelTile& pixels, int spatial_index, int step_count,
                                 SpikeMask (&spikes)[kMaxSteps]) const {
    SpikeMask tail_spikes[kMaxSteps];
    for (int step = 0; step < step_count; ++step) spikes[step] = tail_spikes[step] = {};
    const uint32_t* origin = &pixels[get_lane_row()][spatial_index / 4 * 3 * kImageSide +
                                                     spatial_index % 4 * 3 + get_lane_pair()];
#pragma unroll 3
    for (int tap = 0; tap < kConv2TapCount; ++tap) {
      Accumulators head[4] = {}, tail = {};
      convolve_window(origin + tap / 3 * kImageSide + tap % 3, head, tail);
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const float head_sums[] = {head[0][i], head[1][i], head[2][i], head[3][i]};
        const float tail_sums[] = {tail[i]};
        set_pooled_spikes(head_sums, head_epilogue_, tap, i, step_count, spikes);
        set_pooled_spikes(tail_sums, tail_epilogue_, tap, i, step_count, tail_spikes);
      }
    }
    for (int step = 0; step < step_count; ++step) append_tail(spikes[step], tail_spikes[step]);
  }

 private:
  __device__ void convolve_window(const uint32_t* pixel_pairs, Accumulators (&head)[4],
                                  Accumulators& tail) const {
#pragma unroll
    for (int y = 0; y < kConv1WindowRows; ++y, pixel_pairs += kImageSide / 2) {
      const InputFragment row = {pixel_pairs[0], pixel_pairs[kImagesPerBlock / 2 * kPairsPerImage]};
#pragma unroll
      for (int pool_index = 0; pool_index < 4; ++pool_index) {
        const int kernel_row = y - pool_index / 2;
        if (kernel_row >= 0 && kernel_row < kConv1WindowRows - 1)
          multiply_accumulate(head[pool_index], row, weights_[pool_index % 2][kernel_row]);
      }
      multiply_accumulate(tail, row, weights_[2][y]);
    }
  }

  // Sets the spike of each time step at which any neuron of `sums` fires.
  template <int kNeuronCount, int kMaxSteps>
  __device__ static void set_pooled_spikes(const float (&sums)[kNeuronCount],
                                           const ScaleAndBias& epilogue, int tile,
                                           int accumulator_index, int step_count,
                                           SpikeMask (&spikes)[kMaxSteps]) {
    if constexpr (kMaxSteps == 2) {
      // With a constant current, a neuron fires at the first step if the current reaches the
      // threshold, and at the second if twice the current does. The maximum current of the window
      // therefore determines both pooled spikes.
      float max_sum = sums[0];
#pragma unroll
      for (const float sum : sums) max_sum = fmaxf(max_sum, sum);
      const float current = compute_current(epilogue, max_sum, accumulator_index);
      spikes[0].set_spike(tile, accumulator_index, current >= kThreshold);
      spikes[1].set_spike(tile, accumulator_index, current >= kThreshold / 2);
    } else {
      float potentials[kNeuronCount] = {};
      for (int step = 0; step < step_count; ++step) {
        bool has_spike = false;
#pragma unroll
        for (int i = 0; i < kNeuronCount; ++i) {
          has_spike |=
              update_neuron(potentials[i], compute_current(epilogue, sums[i], accumulator_index));
        }
        spikes[step].set_spike(tile, accumulator_index, has_spike);
      }
    }
  }

  // In the tail, the four neurons of a pooling window are in four adjacent lanes. The lanes pool them
  // with shuffles, and then each lane keeps three of the nine windows as K tiles 9 to 11.
  __device__ static void append_tail(SpikeMask& spikes, const SpikeMask& tail_spikes) {
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      uint32_t pooled =
          tail_spikes.rows[row] | __shfl_xor_sync(kAllLanes, tail_spikes.rows[row], 1);
      pooled |= __shfl_xor_sync(kAllLanes, pooled, 2);
      spikes.rows[row] |= (pooled >> 3 * get_lane_pair() & 0x00070007) << kConv2TapCount;
    }
  }

  uint2 weights_[3][kConv1WindowRows];  // [N tile][K tile]
  ScaleAndBias head_epilogue_, tail_epilogue_;
};

}  // namespace ladder::snn
