#include "kernels/snn/packed_weights.cuh"

#include <cuda_fp16.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/cuda/resources.cuh"

namespace ladder::snn {
namespace {

// One neuron: a column of the mma's B operand, in the order in which the kernel holds the inputs.
struct WeightColumn {
  std::vector<double> weights;
  double bias = 0;
};
using WeightMatrix = std::vector<WeightColumn>;

// A K tile of conv1 is eight pixels of one image row, so a filter's weights are shifted by the
// position of the neuron in its pooling window. N tiles 0 and 1 are filters 0 to 7 at x offsets 0
// and 1, to which the kernel applies the y offset. N tile 2 is the tail, filters 8 and 9, at all four
// positions. The normalization of the pixels is folded into the weights and biases.
WeightMatrix make_conv1_matrix(const Layer& layer) {
  constexpr double kSlope = 2.0 / 255, kIntercept = kSlope * kPixelOffset - 1;
  WeightMatrix columns;
  for (int n = 0; n < 3 * kMmaTile; ++n) {
    const bool is_tail = n >= 2 * kMmaTile;
    const int filter = is_tail ? kMmaTile + n % 2 : n % kMmaTile;
    const int pool_index = is_tail ? n % kMmaTile / 2 : n / kMmaTile;
    WeightColumn column{std::vector<double>(kConv1WindowRows * kMmaTile), layer.biases[filter]};
    for (int term = 0; term < layer.terms(); ++term) {
      const double weight = layer.weights[filter * layer.terms() + term];
      const int y = term / layer.kernel + pool_index / 2, x = term % layer.kernel + pool_index % 2;
      column.weights[y * kMmaTile + x] = weight * kSlope;
      column.bias += weight * kIntercept;
    }
    columns.push_back(column);
  }
  return columns;
}

// The K index of a term of conv2, in the order in which Conv1 produces its spikes: a K tile for each
// tap of channels 0 to 7, and then three K tiles for all taps of channels 8 and 9.
int get_conv2_k_index(int term) {
  const int channel = term / kConv2TapCount, tap = term % kConv2TapCount;
  if (channel < kMmaTile) return tap * kMmaTile + channel;
  return (kConv2TapCount + tap % 3) * kMmaTile + tap / 3 * 2 + channel - kMmaTile;
}

// The kernel holds conv2's spikes as [spatial index][channel], and both extents are 16.
int get_fc1_k_index(int term) { return term % 16 * 16 + term / 16; }

// The matrix of a layer after conv1, padded with zeros to full tiles.
WeightMatrix make_permuted_matrix(const Layer& layer, int (*get_k_index)(int term)) {
  WeightMatrix columns(round_up(layer.filters, kMmaTile),
                       {std::vector<double>(round_up(layer.terms(), kMmaTile))});
  for (int filter = 0; filter < layer.filters; ++filter) {
    columns[filter].bias = layer.biases[filter];
    for (int term = 0; term < layer.terms(); ++term)
      columns[filter].weights[get_k_index(term)] = layer.weights[filter * layer.terms() + term];
  }
  return columns;
}

struct SplitFragment {
  __half high[2], low[2];
};

struct HostPackedLayer {
  std::vector<SplitFragment> fragments;
  std::vector<ScaleAndBias> epilogues;
};

HostPackedLayer pack_matrix(const WeightMatrix& columns) {
  constexpr int kScaledExponent = 14;  // of a neuron's largest weight; float16 allows up to 15
  const int input_count = columns[0].weights.size();
  HostPackedLayer packed{std::vector<SplitFragment>(columns.size() * input_count / 2),
                         std::vector<ScaleAndBias>(columns.size() / 2)};
  for (size_t n = 0; n < columns.size(); ++n) {
    double absmax = 0x1p-100;  // keeps the scale of an all-zero column finite and nonzero
    for (const double weight : columns[n].weights) absmax = std::max(absmax, std::abs(weight));
    const double scale = std::ldexp(1.0, std::ilogb(absmax) - kScaledExponent);
    packed.epilogues[n / 2].scales[n % 2] = scale;
    packed.epilogues[n / 2].biases[n % 2] = columns[n].bias;
    for (int k = 0; k < input_count; ++k) {
      const int tile_index = n / kMmaTile * (input_count / kMmaTile) + k / kMmaTile;
      const int lane = n % kMmaTile * kPairCount + k % kMmaTile / 2;
      SplitFragment& fragment = packed.fragments[tile_index * kWarpSize + lane];
      const float weight = columns[n].weights[k] / scale;
      fragment.high[k % 2] = __float2half(weight);
      fragment.low[k % 2] = __float2half(weight - __half2float(fragment.high[k % 2]));
    }
  }
  return packed;
}

// Allocates `memory` on the first call only, so the size of `values` must not change.
template <class T>
const void* upload_packed_array(const std::vector<T>& values, std::shared_ptr<void>& memory) {
  const size_t bytes = values.size() * sizeof(T);
  if (!memory) memory = allocate_device(bytes);
  CUDA_CHECK(cudaMemcpy(memory.get(), values.data(), bytes, cudaMemcpyHostToDevice));
  return memory.get();
}

}  // namespace

void PackedWeights::upload_layers(std::span<const Layer, kLayers> layers) {
  const auto identity = [](int term) { return term; };
  const WeightMatrix matrices[kLayers] = {
      make_conv1_matrix(layers[0]), make_permuted_matrix(layers[1], get_conv2_k_index),
      make_permuted_matrix(layers[2], get_fc1_k_index), make_permuted_matrix(layers[3], identity),
      make_permuted_matrix(layers[4], identity)};
  for (int i = 0; i < kLayers; ++i) {
    const HostPackedLayer packed = pack_matrix(matrices[i]);
    network_.layers[i] = {
        static_cast<const uint2*>(upload_packed_array(packed.fragments, fragments_[i])),
        static_cast<const ScaleAndBias*>(upload_packed_array(packed.epilogues, epilogues_[i]))};
  }
}

}  // namespace ladder::snn
