// A lane's operands of the mma instruction: weights, spikes and accumulators. packed_weights.cuh
// defines the tiles.
#pragma once

#include <cstdint>

#include "kernels/cuda/ptx/mma.cuh"
#include "kernels/snn/packed_weights.cuh"

namespace ladder::snn {

constexpr int kImagesPerBlock = 16;  // the M extent of an mma
constexpr int kWarpsPerBlock = 4, kThreadsPerBlock = kWarpsPerBlock * kWarpSize;

// A lane holds the images get_lane_row() and get_lane_row() + 8. Of each tile it holds the elements
// 2 * get_lane_pair() and 2 * get_lane_pair() + 1.
__device__ inline int get_lane_index() { return threadIdx.x % kWarpSize; }
__device__ inline int get_lane_row() { return get_lane_index() / kPairCount; }
__device__ inline int get_lane_pair() { return get_lane_index() % kPairCount; }

using InputFragment = uint2;    // a pair of float16 values for each of the two images
using Accumulators = float[4];  // [image][element]

// Multiplies the inputs by both the high and the low parts of the weights.
__device__ inline void multiply_accumulate(Accumulators& accumulators, InputFragment inputs,
                                           uint2 weights) {
#if LADDER_ARCH >= 80
  mma_m16n8k16(accumulators, inputs, inputs, weights);
#else
  mma_m16n8k8(accumulators, inputs, weights.x);
  mma_m16n8k8(accumulators, inputs, weights.y);
#endif
}

// `tile_index` is n_tile * (the layer's number of K tiles) + k_tile.
__device__ inline uint2 load_weights(const PackedLayer& layer, int tile_index) {
  return __ldg(&layer.fragments[tile_index * kWarpSize + get_lane_index()]);
}

__device__ inline ScaleAndBias load_epilogue(const PackedLayer& layer, int n_tile) {
  return layer.epilogues[n_tile * kPairCount + get_lane_pair()];
}

// Converts an accumulator to the neuron's input current.
__device__ inline float compute_current(const ScaleAndBias& epilogue, float sum,
                                        int accumulator_index) {
  return sum * epilogue.scales[accumulator_index % 2] + epilogue.biases[accumulator_index % 2];
}

// A lane's spikes of up to 16 tiles: bit tile + 16 * element of rows[image]. A lane's outputs of one
// mma are exactly its inputs of the next, so spikes never move between lanes.
struct SpikeMask {
  static constexpr int kTileCount = 16;

  uint32_t rows[2];

  __device__ void set_spike(int tile, int accumulator_index, bool has_spike) {
    rows[accumulator_index / 2] |= uint32_t{has_spike}
                                   << (tile + accumulator_index % 2 * kTileCount);
  }

  __device__ InputFragment expand_tile(int tile) const {
    constexpr uint32_t kPairMask = 0x00010001, kFloat16One = 0x3c00;
    return {(rows[0] >> tile & kPairMask) * kFloat16One,
            (rows[1] >> tile & kPairMask) * kFloat16One};
  }
};

// Advances a neuron by one time step, and returns whether it spikes.
__device__ inline bool update_neuron(float& potential, float current) {
  const bool has_spike = (potential += current) >= kThreshold;
  if (has_spike) potential = 0;
  return has_spike;
}

}  // namespace ladder::snn
