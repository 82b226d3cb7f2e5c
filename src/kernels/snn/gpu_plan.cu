// The fused kernel. A block classifies 16 images, with the pixels and spikes in shared memory and the
// potentials in registers.
// needs: sm_75

#include "kernels/snn/gpu_plan.cuh"

#include "kernels/snn/conv1.cuh"
#include "kernels/snn/mainloop.cuh"

namespace ladder::snn {
namespace {

constexpr int kMaxFusedSteps = 32;

// The spikes that the warps exchange through shared memory in one time step, as [mask][lane].
struct StepSpikes {
  SpikeMask conv2[2][kWarpSize], fc1[1][kWarpSize], fc2[1][kWarpSize];
};

// Returns the class with the maximum output, and the lowest such class in a tie. The ten outputs of
// an image are distributed over four lanes; `row` selects one of a lane's two images.
__device__ int reduce_argmax(const Accumulators (&outputs)[2], int row) {
  int max_class = 2 * get_lane_pair();
  float max_output = outputs[0][2 * row];
  const auto update_max = [&](float output, int class_index) {
    if (class_index < kClasses &&
        (output > max_output || (output == max_output && class_index < max_class))) {
      max_output = output;
      max_class = class_index;
    }
  };
#pragma unroll
  for (int i = 1; i < 4; ++i)
    update_max(outputs[i / 2][2 * row + i % 2], i / 2 * kMmaTile + 2 * get_lane_pair() + i % 2);
  for (int lane_mask = 1; lane_mask < kPairCount; lane_mask *= 2) {
    update_max(__shfl_xor_sync(kAllLanes, max_output, lane_mask),
               __shfl_xor_sync(kAllLanes, max_class, lane_mask));
  }
  return max_class;
}

// kMaxSteps is 2, or kMaxFusedSteps for any larger `step_count`.
template <int kMaxSteps>
__global__ void __launch_bounds__(kThreadsPerBlock, kMaxSteps == 2 ? 5 : 3)
    fused_inference_kernel(PackedNetwork network, const uint8_t* images, uint8_t* classes,
                           int64_t image_count, int step_count) {
  __shared__ alignas(16) PixelTile pixels;
  extern __shared__ StepSpikes step_spikes[];
  const int warp = threadIdx.x / kWarpSize;
  const int even_step_count = kMaxSteps == 2 ? 2 : round_up(step_count, 2);
  const int64_t first_image = int64_t{blockIdx.x} * kImagesPerBlock;
  const int block_image_count = min(image_count - first_image, int64_t{kImagesPerBlock});

  constexpr int kMasksPerStep = sizeof(StepSpikes) / sizeof(SpikeMask);
  for (int i = threadIdx.x; i < even_step_count * kMasksPerStep; i += kThreadsPerBlock)
    reinterpret_cast<SpikeMask*>(step_spikes)[i] = {};
  load_pixel_tile(pixels, images + first_image * kPixels, block_image_count);
  __syncthreads();

  const auto get_conv2_spikes = [&](int step, int mask_index) -> SpikeMask& {
    return step_spikes[step].conv2[mask_index][get_lane_index()];
  };
  const auto get_fc1_spikes = [&](int step, int mask_index) -> SpikeMask& {
    return step_spikes[step].fc1[mask_index][get_lane_index()];
  };
  const auto get_fc2_spikes = [&](int step, int mask_index) -> SpikeMask& {
    return step_spikes[step].fc2[mask_index][get_lane_index()];
  };

  // The warps divide conv2 by spatial index, and fc1 and fc2 by N tile. The template arguments are
  // the layer's number of K tiles and a warp's number of N tiles.
  constexpr int kConv2SpatialSize = get_main_layer<1>().places();
  const Conv1 conv1(network.layers[0]);
#pragma unroll 1
  for (int spatial_index = warp; spatial_index < kConv2SpatialSize;
       spatial_index += kWarpsPerBlock) {
    SpikeMask conv1_spikes[kMaxSteps];
    conv1.compute_spikes(pixels, spatial_index, even_step_count, conv1_spikes);
    const auto get_conv1_spikes = [&](int step, int) { return conv1_spikes[step]; };
    run_spiking_layer<12, 2>(network.layers[1], 0, 2 * spatial_index, even_step_count,
                             get_conv1_spikes, get_conv2_spikes);
  }
  __syncthreads();
  run_spiking_layer<32, 4>(network.layers[2], 4 * warp, 4 * warp, even_step_count, get_conv2_spikes,
                           get_fc1_spikes);
  __syncthreads();
  run_spiking_layer<16, 1>(network.layers[3], warp, warp, even_step_count, get_fc1_spikes,
                           get_fc2_spikes);
  __syncthreads();
  if (warp > 0) return;

  Accumulators outputs[2] = {};
  const auto accumulate_outputs = [&](int step, const Accumulators(&currents)[2]) {
#pragma unroll
    for (int i = 0; i < 8; ++i)
      outputs[i / 4][i % 4] += step < step_count ? currents[i / 4][i % 4] : 0;
  };
  run_mainloop<4, 2>(network.layers[4], 0, even_step_count, get_fc2_spikes, accumulate_outputs);
#pragma unroll
  for (int row = 0; row < 2; ++row) {
    const int predicted_class = reduce_argmax(outputs, row);
    const int image = get_lane_row() + row * kImagesPerBlock / 2;
    if (get_lane_pair() == 0 && image < block_image_count)
      classes[first_image + image] = predicted_class;
  }
}

}  // namespace

GpuPlan::GpuPlan(const Shape& shape)
    : shape_(shape), shared_bytes_(round_up(shape.step_count, 2) * sizeof(StepSpikes)) {
  if (shape.step_count > kMaxFusedSteps) {
    throw UnsupportedCaseError(format_text("the fused kernel runs at most %d time steps, got %d",
                                           kMaxFusedSteps, shape.step_count));
  }
  if (shape.step_count > 2)
    allow_shared_memory(fused_inference_kernel<kMaxFusedSteps>, shared_bytes_);
}

void GpuPlan::launch(const Arguments& arguments, void*, cudaStream_t stream) const {
  if (reinterpret_cast<uintptr_t>(arguments.images) % sizeof(uint4) != 0)
    throw InvalidArgumentError("images must be aligned to 16 bytes");
  const auto kernel =
      shape_.step_count <= 2 ? fused_inference_kernel<2> : fused_inference_kernel<kMaxFusedSteps>;
  const unsigned block_count = blocks_for(shape_.image_count, kImagesPerBlock);
  kernel<<<block_count, kThreadsPerBlock, shared_bytes_, stream>>>(
      arguments.weights, arguments.images, arguments.classes, shape_.image_count,
      shape_.step_count);
  check_cuda(cudaGetLastError(), "cannot launch fused_inference_kernel");
}

}  // namespace ladder::snn
