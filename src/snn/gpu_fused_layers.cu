// Each layer fused with its neurons, in batches whose copies overlap the kernels.
//
// Builds on:  gpu_naive
// Bottleneck: Sums and spikes go through global memory between three kernels, and the GPU is idle
//             until all images have been uploaded.
// Change:     One kernel sums, fires and pools, with the layer's sizes as compile-time constants.
//             Batches reuse their buffers and are copied asynchronously from pinned memory
//             (common/batched_pipeline.cuh).
// Threads:    One for each output of each image: in conv1, the four neurons of a pooling window.
// Memory:     Sums in registers. Potentials and pooled spikes are still in global memory.
// needs: zlib

#include "snn/common/batched_pipeline.cuh"

using namespace snn;

// Returns the spike, 0 or 1. At step 0, `potential` is stale data from the previous batch.
__device__ float integrate_and_fire(float& potential, float current, int step) {
  const float new_potential = current + (step > 0 ? potential : 0);
  potential = new_potential >= kThreshold ? 0 : new_potential;
  return new_potential >= kThreshold;
}

__global__ void conv1_kernel(const float* weights, const float* biases, const uint8_t* images,
                             float* potentials, float* spikes, int step, int thread_count) {
  constexpr Geometry layer = get_main_layer<0>();
  const int i = get_thread_index();
  if (i >= thread_count) return;
  const int first_neuron = layer.neuron_at(i % layer.outputs(), 0);
  const int filter = first_neuron / layer.places();
  const uint8_t* window =
      images + i / layer.outputs() * kPixels + layer.input_at(first_neuron % layer.places(), 0);

  float spike = 0;
#pragma unroll
  for (int pool_index = 0; pool_index < 4; ++pool_index) {
    float sum = biases[filter];
#pragma unroll
    for (int term = 0; term < layer.terms(); ++term) {
      const float pixel = normalised(window[layer.input_at(layer.neuron_at(0, pool_index), term)]);
      sum += weights[term * layer.filters + filter] * pixel;
    }
    spike = fmaxf(spike, integrate_and_fire(potentials[pool_index * thread_count + i], sum, step));
  }
  spikes[i] = spike;
}

template <int kLayer>
__global__ void layer_kernel(const float* weights, const float* biases, const float* input,
                             float* potentials, float* spikes, int step, int thread_count) {
  constexpr Geometry layer = get_main_layer<kLayer>();
  const int i = get_thread_index();
  if (i >= thread_count) return;
  const int filter = i % layer.neurons() / layer.places();
  const float* window =
      input + i / layer.neurons() * layer.inputs() + layer.input_at(i % layer.places(), 0);

  float sum = biases[filter];
#pragma unroll
  for (int term = 0; term < layer.terms(); ++term) {
    sum += weights[term * layer.filters + filter] * window[layer.input_at(0, term)];
  }
  if (kLayer + 1 < kLayers) {
    spikes[i] = integrate_and_fire(potentials[i], sum, step);
  } else {
    potentials[i] = sum + (step > 0 ? potentials[i] : 0);
  }
}

struct Classifier : BatchedPipeline {
  using BatchedPipeline::BatchedPipeline;

  void classify_batch(const Batch& batch, int step_count) const override {
    for (int step = 0; step < step_count; ++step) {
      const auto launch_layer = [&](auto kernel, const DeviceLayer& layer, auto input) {
        batch.launch_per_image(layer.outputs(), kernel, layer.weights.get(), layer.biases.get(),
                               input, layer.potentials.get(), layer.spikes.get(), step);
        return layer.spikes.get();
      };
      const float* spikes = launch_layer(conv1_kernel, batch.layers[0], batch.images);
      spikes = launch_layer(layer_kernel<1>, batch.layers[1], spikes);
      spikes = launch_layer(layer_kernel<2>, batch.layers[2], spikes);
      spikes = launch_layer(layer_kernel<3>, batch.layers[3], spikes);
      launch_layer(layer_kernel<4>, batch.layers[4], spikes);
    }
    batch.launch_per_image(1, argmax_kernel, batch.layers.back().potentials.get(), batch.classes);
  }
};

int main(int argc, char** argv) { return ladder::on_gpu<Job, Classifier>().run(argc, argv); }
