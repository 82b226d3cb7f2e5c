// The weights of kMainArchitecture in device memory, in the fragment layout of the mma instruction.
//
// One mma multiplies 16 images x 8 inputs (a K tile) by 8 inputs x 8 neurons (an N tile). Pixels and
// spikes are exact in float16. Each neuron's weights are scaled into the range of float16, and then
// split into a high and a low float16 part, whose sum has nearly the precision of float32.
#pragma once

#include <memory>
#include <span>

#include "kernels/cuda/runtime.cuh"
#include "kernels/snn/layer.h"

namespace ladder::snn {

constexpr int kMmaTile = 8;               // the extent of a K tile and of an N tile
constexpr int kPixelOffset = 128;         // conv1's input is pixel - kPixelOffset
constexpr int kConv1WindowRows = 6;       // the image rows that one pooling window depends on
constexpr int kConv2TapCount = 9;         // each tap reads one pooling window of conv1
constexpr int kPairCount = kMmaTile / 2;  // a lane holds a pair of adjacent elements of a tile

// The epilogue of a lane's two neurons, which undoes the scaling of their weights.
struct alignas(16) ScaleAndBias {
  float scales[2], biases[2];
};

struct PackedLayer {
  const uint2* fragments;         // [N tile][K tile][lane]; x is the high part and y the low part
  const ScaleAndBias* epilogues;  // [N tile][pair]
};

struct PackedNetwork {
  PackedLayer layers[kLayers];
};

// Owns the device memory of a PackedNetwork.
class PackedWeights {
 public:
  explicit PackedWeights(std::span<const Layer, kLayers> layers) { upload_layers(layers); }

  // Replaces the weights, with a synchronous copy. The layers must be those of kMainArchitecture.
  void upload_layers(std::span<const Layer, kLayers> layers);

  const PackedNetwork& get() const { return network_; }

 private:
  PackedNetwork network_;
  std::shared_ptr<void> fragments_[kLayers], epilogues_[kLayers];
};

}  // namespace ladder::snn
