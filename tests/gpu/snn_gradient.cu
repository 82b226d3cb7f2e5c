// Compares the trainer's backpropagation with a double-precision gradient on the CPU, which comes from
// forward-mode automatic differentiation with dual numbers.
// needs: snn/common zlib

#include <algorithm>
#include <cstdio>

#include "harness/exit_code.h"
#include "harness/gpu.cuh"
#include "tools/snn_train/model.cuh"

using namespace snn;
using namespace snn::training;

constexpr int kTestBatchSize = 128;

struct Dual {
  double value = 0, derivative = 0;
};
Dual operator+(Dual a, Dual b) { return {a.value + b.value, a.derivative + b.derivative}; }
Dual operator-(Dual a, Dual b) { return {a.value - b.value, a.derivative - b.derivative}; }
Dual operator*(Dual a, Dual b) {
  return {a.value * b.value, a.derivative * b.value + a.value * b.derivative};
}
Dual operator*(Dual a, double b) { return {a.value * b, a.derivative * b}; }
using Duals = std::vector<Dual>;

// The loss of one batch. Activations are [image][step][row].
class ReferenceModel {
 public:
  ReferenceModel(const std::vector<Duals>& parameters, const Hyperparameters& hyperparameters)
      : parameters_(parameters), hyperparameters_(hyperparameters) {}

  Dual compute_loss(const std::vector<uint8_t>& images, const std::vector<Sample>& samples) {
    Duals activations;
    for (const Sample& sample : samples) {
      for (int i = 0; i < kStepCount * kPixels; ++i) {
        const int y = i % kPixels / 28 - sample.shift_y,
                  x = (sample.is_flipped ? 27 - i % 28 : i % 28) - sample.shift_x;
        const bool is_in_bounds = y >= 0 && y < 28 && x >= 0 && x < 28;
        const int pixel = is_in_bounds ? images[sample.image_index * kPixels + y * 28 + x] : 0;
        activations.push_back({(pixel / 255.0 - 0.5) / 0.5});
      }
    }
    for (int i = 0; i + 1 < kLayers; ++i)
      activations = compute_spikes(i, normalize_batch(i, compute_convolution(i, activations)));
    return compute_cross_entropy(compute_convolution(kLayers - 1, activations), samples);
  }

  // The minimum distance of a potential from the threshold, or of a current from its pooling window's
  // maximum; the latter is weighted by 4.
  double min_margin = INFINITY;

 private:
  Duals compute_convolution(int layer_index, const Duals& input) const {
    const Geometry layer = kMainArchitecture.layers[layer_index];
    Duals sums(kTestBatchSize * kStepCount * layer.neurons());
#pragma omp parallel for
    for (size_t j = 0; j < sums.size(); ++j) {
      const int filter = j % layer.neurons() / layer.places();
      const Dual* weights =
          &parameters_[get_parameter_index(layer_index, kWeights)][filter * layer.terms()];
      const Dual* image_input = &input[j / layer.neurons() * layer.inputs()];
      for (int term = 0; term < layer.terms(); ++term)
        sums[j] = sums[j] + weights[term] * image_input[layer.input_at(j % layer.places(), term)];
    }
    return sums;
  }

  Duals normalize_batch(int layer_index, Duals sums) const {
    const Geometry layer = kMainArchitecture.layers[layer_index];
    const double inverse_count = double(layer.filters) / sums.size();
    Duals means(layer.filters), variances(layer.filters);
    const auto for_each_sum = [&](auto visit) {
      for (size_t j = 0; j < sums.size(); ++j) visit(sums[j], j % layer.neurons() / layer.places());
    };
    for_each_sum([&](Dual& sum, int f) { means[f] = means[f] + sum * inverse_count; });
    for_each_sum([&](Dual& sum, int f) {
      variances[f] = variances[f] + (sum - means[f]) * (sum - means[f]) * inverse_count;
    });
    for_each_sum([&](Dual& sum, int f) {
      const double scale = 1 / std::sqrt(variances[f].value + 1e-5);
      const Dual factor{scale, -scale * scale * scale / 2 * variances[f].derivative};
      sum = (sum - means[f]) * factor * parameters_[get_parameter_index(layer_index, kGains)][f] +
            parameters_[get_parameter_index(layer_index, kBiases)][f];
    });
    return sums;
  }

  Duals compute_spikes(int layer_index, const Duals& currents) {
    const Geometry layer = kMainArchitecture.layers[layer_index];
    Duals spikes(kTestBatchSize * kStepCount * layer.outputs());
    for (int j = 0; j < kTestBatchSize * layer.outputs(); ++j) {
      Dual potential;
      for (int step = 0; step < kStepCount; ++step) {
        const int column = j / layer.outputs() * kStepCount + step, output = j % layer.outputs();
        Dual max_current{-INFINITY};
        for (int pool_index = 0; pool_index < layer.pool * layer.pool; ++pool_index) {
          const Dual current =
              currents[column * layer.neurons() + layer.neuron_at(output, pool_index)];
          min_margin = std::min(min_margin, 4 * std::abs(current.value - max_current.value));
          if (current.value > max_current.value) max_current = current;
        }
        potential = potential + max_current;
        const double excess = potential.value - 1,
                     x = M_PI / 2 * hyperparameters_.surrogate_sharpness * excess;
        min_margin = std::min(min_margin, std::abs(excess));
        spikes[column * layer.outputs() + output] = {
            double(excess >= 0),
            hyperparameters_.surrogate_sharpness / 2 / (1 + x * x) * potential.derivative};
        if (excess >= 0) potential = {};
      }
    }
    return spikes;
  }

  Dual compute_cross_entropy(const Duals& sums, const std::vector<Sample>& samples) const {
    Dual loss;
    for (int i = 0; i < kTestBatchSize; ++i) {
      Dual exp_sum;
      for (int c = 0; c < kClasses; ++c) {
        const Dual logit = (sums[2 * i * kClasses + c] + sums[(2 * i + 1) * kClasses + c]) * 0.5 +
                           parameters_.back()[c];
        exp_sum = exp_sum + Dual{1, logit.derivative} * std::exp(logit.value);
        loss = loss - logit * (hyperparameters_.label_smoothing / 10.0 +
                               (c == samples[i].label) * (1.0 - hyperparameters_.label_smoothing));
      }
      loss = loss + Dual{std::log(exp_sum.value), exp_sum.derivative / exp_sum.value};
    }
    return loss;
  }

  const std::vector<Duals>& parameters_;
  Hyperparameters hyperparameters_;
};

// Replaces the initial gains and biases, 1 and 0, with random values. Some gains become negative.
std::vector<Duals> randomize_parameters(const ModelParameters& model_parameters,
                                        const ladder::Random& random) {
  std::vector<Duals> parameters;
  uint64_t counter = 0;
  for (const ParameterArray& array : model_parameters.arrays) {
    std::vector<float> values = ladder::copy_to_host(array.values, array.element_count);
    parameters.emplace_back();
    for (float& value : values) {
      if (!array.has_weight_decay) value = 2 * random.get_fraction(counter++) - 0.5;
      parameters.back().push_back({value});
    }
    CUDA_CHECK(cudaMemcpy(array.values, values.data(), array.element_count * sizeof(float),
                          cudaMemcpyHostToDevice));
  }
  return parameters;
}

// Prints the relative error of the loss, then of each array's gradient along a random direction.
// Returns false and prints nothing if float32 rounding could change a spike.
bool compare_gradients(uint64_t seed) {
  const Hyperparameters hyperparameters{seed};
  const Model<kTestBatchSize> model(hyperparameters);
  const ladder::Random random(seed, 100);
  std::vector<Duals> parameters = randomize_parameters(model.get_parameters(), {seed, 101});
  uint64_t counter = 0;
  const auto generate_integer = [&](int limit) { return random.get_integer(limit, counter++); };
  std::vector<uint8_t> images(kTestBatchSize * kPixels);
  for (uint8_t& pixel : images) pixel = generate_integer(256);
  std::vector<Sample> samples(kTestBatchSize);
  for (Sample& sample : samples)
    sample = {int(generate_integer(kTestBatchSize)), int8_t(generate_integer(3) - 1),
              int8_t(generate_integer(3) - 1), generate_integer(2) == 1,
              uint8_t(generate_integer(10))};

  ReferenceModel reference(parameters, hyperparameters);
  const double loss = reference.compute_loss(images, samples).value;
  if (reference.min_margin < 2e-6) return false;

  const auto progress = ladder::copy_to_device(std::vector<Progress>(1));
  const auto device_images = ladder::copy_to_device(images);
  const auto device_samples = ladder::copy_to_device(samples);
  model.compute_gradients(device_images.get(), device_samples.get(), progress.get(), nullptr);
  CUDA_CHECK(cudaGetLastError());
  std::printf("%g\n", std::abs(ladder::copy_to_host(progress.get(), 1)[0].loss / loss - 1));

  for (size_t i = 0; i < parameters.size(); ++i) {
    if (i == get_parameter_index(kLayers - 1, kGains)) continue;  // the last layer has no gains
    const ParameterArray& array = model.get_parameters().arrays[i];
    const std::vector<float> partial_gradients =
        ladder::copy_to_host(array.partial_gradients, array.element_count * array.partition_count);
    double derivative = 0, squared_norm = 0;
    for (int j = 0; j < array.element_count; ++j) {
      double gradient = 0;
      for (int partition = 0; partition < array.partition_count; ++partition)
        gradient += partial_gradients[partition * array.element_count + j];
      derivative += gradient * (parameters[i][j].derivative = generate_integer(2) ? 1 : -1);
      squared_norm += gradient * gradient;
    }
    std::printf("%g\n", std::abs(derivative - reference.compute_loss(images, samples).derivative) /
                            std::sqrt(squared_norm));
    for (Dual& parameter : parameters[i]) parameter.derivative = 0;
  }
  return true;
}

int main() {
  return ladder::run_guarded("snn_gradient", [] {
    ladder::open_gpu(0);
    for (uint64_t seed = 1; !compare_gradients(seed); ++seed) {
    }
    return 0;
  });
}
