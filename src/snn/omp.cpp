// Threads over groups of images, and SIMD lanes over the images of a group.
//
// Builds on:  cpu
// Bottleneck: One core, with loops too short for its SIMD registers, and conv1 repeated at every
//             time step although its input never changes.
// Change:     Process 16 images at once, one in each SIMD lane, so that every loop vectorizes
//             for any layer shape. Compute conv1 once.
// Threads:    Each classifies groups of 16 images.
// Memory:     A group's activations and potentials, as [neuron][image], stay in the core's caches.
// needs: zlib

#include <algorithm>
#include <vector>

#include "snn/common/problem.h"

using namespace snn;

constexpr int kLanes = 16, kFilterTile = 10;

struct alignas(kLanes * sizeof(float)) SimdVector {
  float lanes[kLanes];
};
using Activations = std::vector<SimdVector>;

// A layer with precomputed indices.
struct PreparedLayer : Layer {
  explicit PreparedLayer(const Layer& layer)
      : Layer(layer),
        padded_filter_count(int(ladder::round_up(filters, kFilterTile))),
        transposed_weights(by_term(padded_filter_count)) {
    for (int term = 0; term < terms(); ++term) input_offsets.push_back(input_at(0, term));
    for (int i = 0; i < neurons(); ++i)
      pooled_neurons.push_back(neuron_at(i / (pool * pool), i % (pool * pool)));
  }

  int padded_filter_count;
  std::vector<float> transposed_weights;
  std::vector<int> input_offsets, pooled_neurons;
};

void compute_currents(const PreparedLayer& layer, const Activations& input, Activations& currents) {
  const int spatial_size = layer.places();
  for (int spatial_index = 0; spatial_index < spatial_size; ++spatial_index) {
    const SimdVector* window = &input[layer.input_at(spatial_index, 0)];
    for (int first_filter = 0; first_filter < layer.filters; first_filter += kFilterTile) {
      SimdVector sums[kFilterTile] = {};
      const float* weights = &layer.transposed_weights[first_filter];
      for (const int offset : layer.input_offsets) {
        for (int f = 0; f < kFilterTile; ++f) {
#pragma omp simd simdlen(kLanes)
          for (int i = 0; i < kLanes; ++i) sums[f].lanes[i] += weights[f] * window[offset].lanes[i];
        }
        weights += layer.padded_filter_count;
      }
      for (int f = 0; f < kFilterTile && first_filter + f < layer.filters; ++f) {
        SimdVector& current = currents[(first_filter + f) * spatial_size + spatial_index];
        const float bias = layer.biases[first_filter + f];
#pragma omp simd simdlen(kLanes)
        for (int i = 0; i < kLanes; ++i) current.lanes[i] = sums[f].lanes[i] + bias;
      }
    }
  }
}

void fire_and_pool(const PreparedLayer& layer, const Activations& currents, Activations& potentials,
                   Activations& spikes) {
  const int* neuron = layer.pooled_neurons.data();
  for (SimdVector& spike : spikes) {
    spike = {};
    for (int pool_index = 0; pool_index < layer.pool * layer.pool; ++pool_index, ++neuron) {
#pragma omp simd simdlen(kLanes)
      for (int i = 0; i < kLanes; ++i) {
        const float potential = potentials[*neuron].lanes[i] + currents[*neuron].lanes[i];
        spike.lanes[i] = potential >= kThreshold ? 1 : spike.lanes[i];
        potentials[*neuron].lanes[i] = potential >= kThreshold ? 0 : potential;
      }
    }
  }
}

// One thread's buffers, for a group of up to kLanes images.
class GroupClassifier {
 public:
  explicit GroupClassifier(const std::vector<PreparedLayer>& layers) : layers_(layers) {
    for (int i = 0; i < kLayers; ++i) {
      inputs_[i].resize(layers[i].inputs());
      currents_[i].resize(layers[i].neurons());
    }
  }

  void classify_group(const uint8_t* images, int image_count, int step_count, uint8_t* classes) {
    for (int i = 0; i < image_count; ++i) {
      for (int pixel = 0; pixel < kPixels; ++pixel)
        inputs_[0][pixel].lanes[i] = normalised(images[i * kPixels + pixel]);
    }
    for (int i = 0; i + 1 < kLayers; ++i) potentials_[i].assign(layers_[i].neurons(), {});
    compute_currents(layers_[0], inputs_[0], currents_[0]);

    float outputs[kLanes][kClasses] = {};
    for (int step = 0; step < step_count; ++step) {
      for (int i = 0; i + 1 < kLayers; ++i) {
        fire_and_pool(layers_[i], currents_[i], potentials_[i], inputs_[i + 1]);
        compute_currents(layers_[i + 1], inputs_[i + 1], currents_[i + 1]);
      }
      for (int c = 0; c < kClasses; ++c) {
        for (int i = 0; i < image_count; ++i) outputs[i][c] += currents_[kLayers - 1][c].lanes[i];
      }
    }
    for (int i = 0; i < image_count; ++i)
      classes[i] = std::max_element(outputs[i], outputs[i] + kClasses) - outputs[i];
  }

 private:
  const std::vector<PreparedLayer>& layers_;
  Activations inputs_[kLayers], currents_[kLayers], potentials_[kLayers - 1];
};

class Classifier : public ladder::Solver {
 public:
  explicit Classifier(const Job& job)
      : job_(job), layers_(job.network.layers.begin(), job.network.layers.end()) {}

  void launch() override {
#pragma omp parallel if (job_.count > kLanes)
    {
      GroupClassifier classifier(layers_);
#pragma omp for schedule(dynamic)
      for (int64_t first_image = 0; first_image < job_.count; first_image += kLanes) {
        const int image_count = int(std::min<int64_t>(kLanes, job_.count - first_image));
        classifier.classify_group(job_.images + first_image * kPixels, image_count, job_.steps,
                                  job_.classes + first_image);
      }
    }
  }

 private:
  Job job_;
  std::vector<PreparedLayer> layers_;
};

int main(int argc, char** argv) {
  return ladder::on_cpu<Job, Classifier>().with_threads().run(argc, argv);
}
