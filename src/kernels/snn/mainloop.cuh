// The layers of the fused kernel after conv1, each of which multiplies spikes by a weight matrix.
#pragma once

#include "kernels/snn/fragments.cuh"

namespace ladder::snn {

// Computes the currents of kTilesN N tiles. It takes two time steps at a time, so that they share the
// loads of the weights; `step_count` must be even. get_input(step, mask_index) returns a SpikeMask,
// and consume_currents(step, currents) is called in the order of the steps.
template <int kTilesK, int kTilesN, class GetInput, class ConsumeCurrents>
__device__ void run_mainloop(const PackedLayer& layer, int first_n_tile, int step_count,
                             GetInput get_input, ConsumeCurrents consume_currents) {
  for (int step = 0; step < step_count; step += 2) {
    Accumulators sums[2][kTilesN] = {};
#pragma unroll
    for (int k_tile = 0; k_tile < kTilesK; ++k_tile) {
      const int mask_index = k_tile / SpikeMask::kTileCount, bit = k_tile % SpikeMask::kTileCount;
      const InputFragment even_inputs = get_input(step, mask_index).expand_tile(bit);
      const InputFragment odd_inputs = get_input(step + 1, mask_index).expand_tile(bit);
#pragma unroll
      for (int n_tile = 0; n_tile < kTilesN; ++n_tile) {
        const uint2 weights = load_weights(layer, (first_n_tile + n_tile) * kTilesK + k_tile);
        multiply_accumulate(sums[0][n_tile], even_inputs, weights);
        multiply_accumulate(sums[1][n_tile], odd_inputs, weights);
      }
    }
#pragma unroll
    for (int i = 0; i < kTilesN * 4; ++i) {
      const ScaleAndBias epilogue = load_epilogue(layer, first_n_tile + i / 4);
      for (auto& step_sums : sums)
        step_sums[i / 4][i % 4] = compute_current(epilogue, step_sums[i / 4][i % 4], i % 4);
    }
    consume_currents(step, sums[0]);
    consume_currents(step + 1, sums[1]);
  }
}

// Runs the mainloop and the layer's neurons. Their spikes become the next layer's K tiles from
// `first_output_tile` on, in the shared-memory masks that get_output(step, mask_index) returns.
template <int kTilesK, int kTilesN, class GetInput, class GetOutput>
__device__ void run_spiking_layer(const PackedLayer& layer, int first_n_tile, int first_output_tile,
                                  int step_count, GetInput get_input, GetOutput get_output) {
  Accumulators potentials[kTilesN] = {};
  const auto fire_neurons = [&](int step, const Accumulators(&currents)[kTilesN]) {
    SpikeMask spikes = {};
#pragma unroll
    for (int i = 0; i < kTilesN * 4; ++i) {
      spikes.set_spike(i / 4, i % 4,
                       update_neuron(potentials[i / 4][i % 4], currents[i / 4][i % 4]));
    }
    SpikeMask& output = get_output(step, first_output_tile / SpikeMask::kTileCount);
    for (int row = 0; row < 2; ++row)
      atomicOr(&output.rows[row], spikes.rows[row] << first_output_tile % SpikeMask::kTileCount);
  };
  run_mainloop<kTilesK, kTilesN>(layer, first_n_tile, step_count, get_input, fire_neurons);
}

}  // namespace ladder::snn
