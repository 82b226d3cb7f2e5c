// The main network during training: its device arrays, and the kernel launches of one batch.
#pragma once

#include <cmath>
#include <type_traits>
#include <vector>

#include "harness/random.h"
#include "kernels/cuda/resources.cuh"
#include "tools/snn_train/optimizer.cuh"

namespace snn::training {

template <int kBatchSize>
class Model {
  static_assert(kBatchSize % kColumnsPerWarp == 0);

 public:
  explicit Model(const Hyperparameters& hyperparameters)
      : hyperparameters_(hyperparameters), pixels_(allocate_zeros<float>(kPixels * kBatchSize)) {
    for_each_layer([&](auto layer) { initialize_layer<layer>(); });
  }

  // Computes the gradients for batch progress->batch_index of `samples`, and advances `progress`.
  void compute_gradients(const uint8_t* images, const Sample* samples, Progress* progress,
                         cudaStream_t stream) const {
    const dim3 gather_grid(kImageSide, kBatchSize / kColumnsPerWarp);
    gather_batch_kernel<kBatchSize>
        <<<gather_grid, kColumnsPerWarp, 0, stream>>>(images, samples, progress, pixels_);
    for_each_layer([&](auto layer) { launch_forward<layer>(stream); });
    loss_kernel<kBatchSize><<<1, kBatchSize, 0, stream>>>(
        layers_[kLayers - 1], samples, hyperparameters_.label_smoothing, progress);
    for_each_layer([&](auto layer) { launch_backward<kLayers - 1 - layer>(stream); });
  }

  // The learning rate decays to 0 over `optimizer_step_count` steps.
  void run_optimizer_step(const Progress* progress, int optimizer_step_count,
                          cudaStream_t stream) const {
    constexpr int kBlockSize = 256;
    constexpr Geometry kLargestLayer = kMainArchitecture.layers[2];
    const dim3 grid(ladder::blocks_for(kLargestLayer.filters * kLargestLayer.terms(), kBlockSize),
                    ModelParameters::kArrayCount);
    adamw_kernel<<<grid, kBlockSize, 0, stream>>>(parameters_, progress, hyperparameters_,
                                                  optimizer_step_count);
  }

  const ModelParameters& get_parameters() const { return parameters_; }

  // Folds the batch normalization into the weights and biases.
  Network export_network() const {
    Network network;
    for (int i = 0; i < kLayers; ++i) {
      const auto download_values = [&](ParameterKind kind) {
        const ParameterArray& array = get_array(i, kind);
        return ladder::copy_to_host(array.values, array.element_count);
      };
      Layer& layer = network.layers[i];
      layer = {kMainArchitecture.layers[i], download_values(kWeights), download_values(kBiases)};
      if (i == kLayers - 1) break;
      const std::vector<float> gains = download_values(kGains);
      const std::vector<float2> statistics =
          ladder::copy_to_host(layers_[i].running_statistics, layer.filters);
      for (int f = 0; f < layer.filters; ++f) {
        const auto [mean, variance] = statistics[f];
        const float scale = gains[f] / std::sqrt(variance + kBatchNormEpsilon);
        layer.biases[f] -= scale * mean;
        for (int term = 0; term < layer.terms(); ++term)
          layer.weights[f * layer.terms() + term] *= scale;
      }
    }
    return network;
  }

 private:
  // Calls visit(layer) with each layer index as a compile-time constant.
  template <int kLayer = 0, class Visitor>
  static void for_each_layer(Visitor visit) {
    visit(std::integral_constant<int, kLayer>());
    if constexpr (kLayer + 1 < kLayers) for_each_layer<kLayer + 1>(visit);
  }

  // The model owns the device copy.
  template <class T>
  T* upload_array(const std::vector<T>& values) {
    const auto array = std::make_shared<ladder::DeviceArray<T>>(ladder::copy_to_device(values));
    allocations_.push_back(array);
    return array->get();
  }

  template <class T>
  T* allocate_zeros(size_t element_count) {
    return upload_array(std::vector<T>(element_count));
  }

  const ParameterArray& get_array(int layer_index, ParameterKind kind) const {
    return parameters_.arrays[get_parameter_index(layer_index, kind)];
  }

  void initialize_array(int layer_index, ParameterKind kind, const std::vector<float>& values,
                        int partition_count = 1) {
    parameters_.arrays[get_parameter_index(layer_index, kind)] = {
        .values = upload_array(values),
        .partial_gradients = allocate_zeros<float>(values.size() * partition_count),
        .moments = allocate_zeros<float2>(values.size()),
        .element_count = int(values.size()),
        .partition_count = partition_count,
        .has_weight_decay = kind == kWeights};
  }

  // As in PyTorch, the initial weights are uniform between -1 and 1, divided by sqrt(fan-in).
  template <int kLayer>
  void initialize_layer() {
    constexpr Geometry layer = kMainArchitecture.layers[kLayer];
    const ladder::Random random(hyperparameters_.seed, kLayer);
    std::vector<float> weights(layer.filters * layer.terms());
    for (size_t i = 0; i < weights.size(); ++i)
      weights[i] = (2 * random.get_fraction(i) - 1) / std::sqrt(layer.terms());

    initialize_array(kLayer, kWeights, weights, WeightGradientTiling<kLayer>::kPartitionCount);
    initialize_array(kLayer, kGains, std::vector<float>(layer.filters, 1));
    initialize_array(kLayer, kBiases, std::vector<float>(layer.filters, 0));
    const int spike_count = layer.outputs() * kStepCount * kBatchSize;
    layers_[kLayer] = {
        .sums = allocate_zeros<float>(layer.neurons() * kColumnCount<kLayer, kBatchSize>),
        .spikes = allocate_zeros<float>(spike_count),
        .spike_gradients = allocate_zeros<float>(spike_count),
        .gains = get_array(kLayer, kGains).values,
        .biases = get_array(kLayer, kBiases).values,
        .gain_gradients = get_array(kLayer, kGains).partial_gradients,
        .bias_gradients = get_array(kLayer, kBiases).partial_gradients,
        .moments = allocate_zeros<float2>(layer.outputs()),
        .gradient_moments = allocate_zeros<float2>(layer.outputs()),
        .running_statistics = upload_array(std::vector<float2>(layer.filters, {0, 1}))};
  }

  static float4* cast_to_float4(float* array) { return reinterpret_cast<float4*>(array); }

  float* get_input(int layer_index) const {
    return layer_index == 0 ? pixels_ : layers_[layer_index - 1].spikes;
  }

  // The grid of the kernels in neurons.cuh.
  static dim3 get_neuron_grid(int layer_index) {
    const Geometry& layer = kMainArchitecture.layers[layer_index];
    return dim3(layer.outputs() / layer.filters, layer.filters);
  }

  template <int kLayer, bool kIsBackward>
  void launch_product(float* input, float* output, cudaStream_t stream) const {
    constexpr int kBlockCount = ProductTiling<kLayer, kBatchSize, kIsBackward>::kBlockCount;
    product_kernel<kLayer, kBatchSize, kIsBackward>
        <<<kBlockCount, dim3(kWarpSize, kProductWarps), 0, stream>>>(
            get_array(kLayer, kWeights).values, cast_to_float4(input), cast_to_float4(output));
  }

  template <int kLayer>
  void launch_forward(cudaStream_t stream) const {
    const LayerArrays& arrays = layers_[kLayer];
    launch_product<kLayer, false>(get_input(kLayer), arrays.sums, stream);
    if constexpr (kLayer + 1 < kLayers) {
      const dim3 grid = get_neuron_grid(kLayer);
      moments_kernel<kLayer, kBatchSize><<<grid, kBatchSize, 0, stream>>>(arrays);
      spike_kernel<kLayer, kBatchSize><<<grid, kBatchSize, 0, stream>>>(arrays);
    }
  }

  template <int kLayer>
  void launch_backward(cudaStream_t stream) const {
    const LayerArrays& arrays = layers_[kLayer];
    if constexpr (kLayer + 1 < kLayers) {
      const dim3 grid = get_neuron_grid(kLayer);
      const float sharpness = hyperparameters_.surrogate_sharpness;
      gradient_moments_kernel<kLayer, kBatchSize>
          <<<grid, kBatchSize, 0, stream>>>(arrays, sharpness);
      sum_gradient_kernel<kLayer, kBatchSize><<<grid, kBatchSize, 0, stream>>>(arrays, sharpness);
    }
    using Tiling = WeightGradientTiling<kLayer>;
    // A partition of conv1 has five tiles, whose warps load the same gradients through one L1 cache.
    const dim3 block(kWarpSize, 5);
    const unsigned block_count =
        ladder::blocks_for(Tiling::kTileCount * Tiling::kPartitionCount, block.y);
    weight_gradient_kernel<kLayer, kBatchSize><<<block_count, block, 0, stream>>>(
        cast_to_float4(get_input(kLayer)), cast_to_float4(arrays.sums),
        get_array(kLayer, kWeights).partial_gradients);
    if constexpr (kLayer > 0)
      launch_product<kLayer, true>(arrays.sums, layers_[kLayer - 1].spike_gradients, stream);
  }

  Hyperparameters hyperparameters_;
  std::vector<std::shared_ptr<void>> allocations_;
  float* pixels_;
  ModelParameters parameters_;
  LayerArrays layers_[kLayers];
};

}  // namespace snn::training
