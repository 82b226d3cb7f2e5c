// The same kernels, with inline PTX for the arithmetic and __ldg for the loads.
//
// Builds on:  gpu_fused_layers
// Bottleneck: A common suspicion: that the compiler does not pick the best instructions.
// Change:     Spell out fma.rn.f32 and max.f32, and load through the read-only path. The compiler
//             already chooses the first two, so expect any difference to come from the loads.
// Threads:    As gpu_fused_layers.
// Memory:     As gpu_fused_layers.
// needs: zlib

#include "snn/common/batches.cuh"

using namespace snn;

__device__ float fma_ptx(float a, float b, float c) {
  float result;
  asm("fma.rn.f32 %0, %1, %2, %3;" : "=f"(result) : "f"(a), "f"(b), "f"(c));
  return result;
}

__device__ float max_ptx(float a, float b) {
  float result;
  asm("max.f32 %0, %1, %2;" : "=f"(result) : "f"(a), "f"(b));
  return result;
}

// Returns the spike. At the first step the potential is whatever the last batch left.
__device__ float integrate_and_fire(float& potential, float current, int step) {
  const float v = current + (step > 0 ? potential : 0);
  potential = v >= kThreshold ? 0 : v;
  return v >= kThreshold;
}

__global__ void first_layer(const float* weights, const float* biases, const uint8_t* images,
                            float* potentials, float* spikes, int step, int count) {
  constexpr Geometry layer = main_layer<0>();
  const int i = thread_index();
  if (i >= count) return;
  const int corner = layer.neuron_at(i % layer.outputs(), 0), filter = corner / layer.places();
  const uint8_t* window =
      images + i / layer.outputs() * kPixels + layer.input_at(corner % layer.places(), 0);

  float spike = 0;
#pragma unroll
  for (int member = 0; member < 4; ++member) {
    float sum = biases[filter];
#pragma unroll
    for (int term = 0; term < layer.terms(); ++term) {
      const float input =
          normalised(__ldg(&window[layer.input_at(layer.neuron_at(0, member), term)]));
      sum = fma_ptx(__ldg(&weights[term * layer.filters + filter]), input, sum);
    }
    spike = max_ptx(spike, integrate_and_fire(potentials[member * count + i], sum, step));
  }
  spikes[i] = spike;
}

template <int kLayer>
__global__ void later_layer(const float* weights, const float* biases, const float* in,
                            float* potentials, float* spikes, int step, int count) {
  constexpr Geometry layer = main_layer<kLayer>();
  const int i = thread_index();
  if (i >= count) return;
  const int filter = i % layer.neurons() / layer.places();
  const float* window =
      in + i / layer.neurons() * layer.inputs() + layer.input_at(i % layer.places(), 0);

  float sum = biases[filter];
#pragma unroll
  for (int term = 0; term < layer.terms(); ++term) {
    sum = fma_ptx(__ldg(&weights[term * layer.filters + filter]),
                  __ldg(&window[layer.input_at(0, term)]), sum);
  }
  if (kLayer + 1 < kLayers) {
    spikes[i] = integrate_and_fire(potentials[i], sum, step);
  } else {
    potentials[i] = sum + (step > 0 ? potentials[i] : 0);
  }
}

struct Classifier : Batches {
  using Batches::Batches;

  void classify(const Batch& batch, int steps) const override {
    for (int step = 0; step < steps; ++step) {
      const auto run = [&](auto kernel, const DeviceLayer& layer, auto in) {
        batch.for_each(layer.outputs(), kernel, layer.weights.get(), layer.biases.get(), in,
                       layer.potentials.get(), layer.spikes.get(), step);
        return layer.spikes.get();
      };
      const float* spikes = run(first_layer, batch.layers[0], batch.images);
      spikes = run(later_layer<1>, batch.layers[1], spikes);
      spikes = run(later_layer<2>, batch.layers[2], spikes);
      spikes = run(later_layer<3>, batch.layers[3], spikes);
      run(later_layer<4>, batch.layers[4], spikes);
    }
    batch.for_each(1, choose_classes, batch.layers.back().potentials.get(), batch.classes);
  }
};

int main(int argc, char** argv) { return ladder::on_gpu<Job, Classifier>().run(argc, argv); }
