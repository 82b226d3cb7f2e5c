#include "snn/common/reference.h"

#include <algorithm>
#include <cmath>

namespace snn {
namespace {

using Doubles = std::vector<double>;

// Appends the element indices of each sliding window over square planes that start at `base_index`.
// The reference does not use Geometry::input_at() or neuron_at(), so that it also verifies them.
void append_window_indices(std::vector<int>& indices, int plane_count, int plane_side,
                           int window_side, int stride, int base_index = 0) {
  for (int top = 0; top + window_side <= plane_side; top += stride) {
    for (int left = 0; left + window_side <= plane_side; left += stride) {
      for (int plane = 0; plane < plane_count; ++plane) {
        for (int y = top; y < top + window_side; ++y) {
          for (int x = left; x < left + window_side; ++x)
            indices.push_back(base_index + (plane * plane_side + y) * plane_side + x);
        }
      }
    }
  }
}

class ReferenceLayer : public Geometry {
 public:
  ReferenceLayer(const Layer& layer, int step_count)
      : Geometry(layer),
        spatial_size_(places()),
        weights_(layer.weights.begin(), layer.weights.end()),
        biases_(layer.biases.begin(), layer.biases.end()) {
    constexpr double kMinTieMargin = 1e-4;
    append_window_indices(input_indices_, channels, side, kernel, stride);
    for (int f = 0; f < filters; ++f) {
      append_window_indices(pooled_neurons_, 1, get_output_side(), pool, pool, f * spatial_size_);
      // Float32 cannot resolve kMinTieMargin if the L1 norm of the weights is in the hundreds.
      double l1_norm = std::abs(biases_[f]);
      for (int term = 0; term < terms(); ++term) l1_norm += std::abs(weights_[f * terms() + term]);
      tie_margins_.insert(tie_margins_.end(), spatial_size_,
                          std::max(kMinTieMargin, 0x1p-23 * step_count * l1_norm));
    }
  }

  Doubles compute_currents(const Doubles& input) const {
    const int term_count = terms();
    Doubles currents(neurons()), window(term_count);
    for (int spatial_index = 0; spatial_index < spatial_size_; ++spatial_index) {
      for (int term = 0; term < term_count; ++term)
        window[term] = input[input_indices_[spatial_index * term_count + term]];
      for (int f = 0; f < filters; ++f) {
        double sum = biases_[f];
#pragma omp simd reduction(+ : sum)
        for (int term = 0; term < term_count; ++term)
          sum += weights_[f * term_count + term] * window[term];
        currents[f * spatial_size_ + spatial_index] = sum;
      }
    }
    return currents;
  }

  // Advances `potentials` by one time step, and returns the pooled spikes.
  Doubles compute_spikes(const Doubles& currents, Doubles& potentials, bool& is_near_tie) const {
    Doubles spikes(outputs());
    const int* neuron = pooled_neurons_.data();
    for (double& spike : spikes) {
      for (int pool_index = 0; pool_index < pool * pool; ++pool_index, ++neuron) {
        const double potential = potentials[*neuron] + currents[*neuron];
        is_near_tie |= std::abs(potential - kThreshold) <= tie_margins_[*neuron];
        spike = std::max(spike, double(potential >= kThreshold));
        potentials[*neuron] = potential * double(potential < kThreshold);
      }
    }
    return spikes;
  }

  double get_tie_margin(int neuron) const { return tie_margins_[neuron]; }

 private:
  int spatial_size_;
  Doubles weights_, biases_, tie_margins_;
  std::vector<int> input_indices_;   // [spatial index][term]
  std::vector<int> pooled_neurons_;  // [output][pool index]
};

ReferencePrediction predict_reference_class(const std::vector<ReferenceLayer>& layers,
                                            int step_count, const uint8_t* image) {
  Doubles pixels(kPixels), potentials[kLayers], mean_outputs(kClasses);
  for (int i = 0; i < kPixels; ++i) pixels[i] = (image[i] / 255.0 - 0.5) / 0.5;
  for (int i = 0; i < kLayers; ++i) potentials[i].resize(layers[i].neurons());
  const Doubles conv1_currents = layers[0].compute_currents(pixels);

  bool is_near_tie = false;
  for (int step = 0; step < step_count; ++step) {
    Doubles currents = conv1_currents;
    for (int i = 0; i + 1 < kLayers; ++i) {
      currents = layers[i + 1].compute_currents(
          layers[i].compute_spikes(currents, potentials[i], is_near_tie));
    }
    for (int c = 0; c < kClasses; ++c) mean_outputs[c] += currents[c] / step_count;
  }
  const int max_class = int(std::ranges::max_element(mean_outputs) - mean_outputs.begin());
  for (int c = 0; c < kClasses; ++c) {
    const double margin =
        std::max(layers.back().get_tie_margin(c), layers.back().get_tie_margin(max_class));
    is_near_tie |= c != max_class && mean_outputs[max_class] - mean_outputs[c] <= margin;
  }
  return {max_class, is_near_tie};
}

}  // namespace

std::vector<ReferencePrediction> compute_reference(const Network& network, int step_count,
                                                   const uint8_t* images, int64_t image_count) {
  std::vector<ReferenceLayer> layers;
  layers.reserve(kLayers);
  for (const Layer& layer : network.layers) layers.emplace_back(layer, step_count);
  std::vector<ReferencePrediction> predictions(image_count);
#pragma omp parallel for
  for (int64_t i = 0; i < image_count; ++i)
    predictions[i] = predict_reference_class(layers, step_count, images + i * kPixels);
  return predictions;
}

}  // namespace snn
