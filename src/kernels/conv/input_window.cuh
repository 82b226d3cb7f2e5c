// Reads elements of the im2col matrix directly from the input, through the tap table.
#pragma once

#include "kernels/conv/gemm_workspace.h"
#include "kernels/conv/output_pixel.cuh"
#include "kernels/cuda/runtime.cuh"

namespace ladder::conv {

// Packs two 16-bit values into one word, so that one addition operates on both.
__device__ constexpr uint32_t pack_coordinates(int y, int x) { return uint32_t(y) << 16 | x; }

// Entry k of the tap table. An entry past the reduction size is outside every window.
template <class Offset>
__device__ Tap<Offset> make_tap(const Shape& shape, int k) {
  const unsigned kernel_size = shape.kernel, filter_row = k / kernel_size;
  const int dx = k % kernel_size, dy = filter_row % kernel_size, channel = filter_row / kernel_size;
  const bool is_padding = k >= shape.get_reduction_size();
  const auto input_offset = Offset(shape.in_at(0, channel, dy, dx));
  return {is_padding ? 0 : input_offset,
          pack_coordinates(is_padding ? kMaxFilterExtent : dy, is_padding ? kMaxFilterExtent : dx)};
}

template <class Offset>
__global__ void tap_table_kernel(Shape shape, Tap<Offset>* taps, int tap_count) {
  const int k = blockIdx.x * blockDim.x + threadIdx.x;
  if (k < tap_count) taps[k] = make_tap<Offset>(shape, k);
}

template <class Offset>
void write_tap_table(const Shape& shape, const GemmWorkspace<Offset>& arrays, void* workspace,
                     cudaStream_t stream) {
  constexpr int kThreads = 128;
  tap_table_kernel<<<blocks_for(arrays.tap_count, kThreads), kThreads, 0, stream>>>(
      shape, arrays.taps.get(workspace), arrays.tap_count);
}

// The input window of one output pixel. An index past the last pixel is clamped to it.
class InputWindow {
 public:
  __device__ InputWindow(const Shape& shape, const float* input, int64_t pixel_index) {
    const OutputPixel pixel(shape, min(pixel_index, shape.get_pixel_count() - 1));
    const int top = shape.origin(pixel.y), left = shape.origin(pixel.x);
    const auto clamp_offset = [&](int offset) { return min(max(offset, 0), shape.kernel); };
    first_element_ = input + shape.in_at(pixel.image, 0, top, left);
    lower_bound_bias_ =
        pack_coordinates(kSignBit - 1 + clamp_offset(-top), kSignBit - 1 + clamp_offset(-left));
    upper_bound_bias_ = pack_coordinates(kSignBit - clamp_offset(shape.height - top),
                                         kSignBit - clamp_offset(shape.width - left));
  }

  // Four comparisons in two additions: a 16-bit field of the difference has its sign bit set if
  // that coordinate is below 0, and a field of the sum if the coordinate is past the image.
  template <class Offset>
  __device__ bool is_in_bounds(Tap<Offset> tap) const {
    return (((lower_bound_bias_ - tap.packed_filter_offset) |
             (upper_bound_bias_ + tap.packed_filter_offset)) &
            pack_coordinates(kSignBit, kSignBit)) == 0;
  }

  template <class Offset>
  __device__ const float* get_address(Tap<Offset> tap) const {
    return first_element_ + tap.input_offset;
  }

  template <class Offset>
  __device__ float load_input(Tap<Offset> tap) const {
    return is_in_bounds(tap) ? __ldg(get_address(tap)) : 0;
  }

 private:
  static constexpr int kSignBit = kMaxFilterExtent + 1;

  const float* first_element_;
  uint32_t lower_bound_bias_, upper_bound_bias_;
};

}  // namespace ladder::conv
