// One image, one step and one layer at a time.
//
// Builds on:  nothing
// Change:     A direct implementation of the definition.
// Threads:    One.
// Memory:     One image's potentials and spikes. The weights are transposed, so that the innermost
//             loop reads them contiguously.
// needs: zlib

#include <algorithm>
#include <vector>

#include "snn/common/problem.h"

using namespace snn;
using Floats = std::vector<float>;

void integrate_currents(const Layer& layer, const Floats& weights, const Floats& input,
                        Floats& potentials) {
  Floats sums;
  for (int spatial_index = 0; spatial_index < layer.places(); ++spatial_index) {
    sums = layer.biases;
    const float* window = &input[layer.input_at(spatial_index, 0)];
    const float* weight = weights.data();
    for (int c = 0; c < layer.channels; ++c) {
      for (int dy = 0; dy < layer.kernel; ++dy) {
        for (int dx = 0; dx < layer.kernel; ++dx) {
          const float value = window[(c * layer.side + dy) * layer.side + dx];
          for (float& sum : sums) sum += value * *weight++;
        }
      }
    }
    for (int f = 0; f < layer.filters; ++f)
      potentials[f * layer.places() + spatial_index] += sums[f];
  }
}

Floats fire_and_pool(const Layer& layer, Floats& potentials) {
  Floats spikes(layer.outputs());
  for (int output_index = 0; output_index < layer.outputs(); ++output_index) {
    for (int pool_index = 0; pool_index < layer.pool * layer.pool; ++pool_index) {
      float& potential = potentials[layer.neuron_at(output_index, pool_index)];
      if (potential >= kThreshold) {
        spikes[output_index] = 1;
        potential = 0;
      }
    }
  }
  return spikes;
}

int classify_image(const Job& job, const Floats (&weights)[kLayers], const uint8_t* image) {
  Floats pixels(kPixels), potentials[kLayers];
  std::transform(image, image + kPixels, pixels.begin(), normalised);
  for (int i = 0; i < kLayers; ++i) potentials[i].resize(job.network.layers[i].neurons());
  for (int step = 0; step < job.steps; ++step) {
    Floats activations = pixels;
    for (int i = 0; i < kLayers; ++i) {
      integrate_currents(job.network.layers[i], weights[i], activations, potentials[i]);
      if (i + 1 < kLayers) activations = fire_and_pool(job.network.layers[i], potentials[i]);
    }
  }
  const Floats& outputs = potentials[kLayers - 1];
  return int(std::ranges::max_element(outputs) - outputs.begin());
}

void classify_images(const Job& job) {
  Floats weights[kLayers];
  for (int i = 0; i < kLayers; ++i)
    weights[i] = job.network.layers[i].by_term(job.network.layers[i].filters);
  for (int64_t i = 0; i < job.count; ++i)
    job.classes[i] = classify_image(job, weights, job.images + i * kPixels);
}

int main(int argc, char** argv) { return ladder::on_cpu(classify_images).run(argc, argv); }
