// The dimensions of a spiking CNN's layers. A dense layer is a convolution whose kernel covers its
// entire input.
#pragma once

#include "kernels/support/rounding.h"

namespace ladder::snn {

constexpr int kImageSide = 28, kPixels = kImageSide * kImageSide;
constexpr int kLayers = 5, kClasses = 10;
constexpr float kThreshold = 1;  // the membrane potential at which a neuron spikes

// Inputs and outputs are in the order channel, row, column, and there is no padding. A spatial index
// is the row-major index of a pixel in one filter's output, before pooling. A term is an index into
// one filter's weights, in the order channel, kernel row, kernel column.
struct Geometry {
  int channels, side;  // of the input, which is square
  int filters, kernel, stride;
  int pool;  // the side of the max-pooling window that follows; 1 for no pooling

  LADDER_HOST_DEVICE constexpr int get_output_side() const { return (side - kernel) / stride + 1; }

  // The numbers of terms, inputs, spatial indices, neurons and pooled outputs, for one image.
  LADDER_HOST_DEVICE constexpr int terms() const { return channels * kernel * kernel; }
  LADDER_HOST_DEVICE constexpr int inputs() const { return channels * side * side; }
  LADDER_HOST_DEVICE constexpr int places() const { return get_output_side() * get_output_side(); }
  LADDER_HOST_DEVICE constexpr int neurons() const { return filters * places(); }
  LADDER_HOST_DEVICE constexpr int outputs() const { return neurons() / (pool * pool); }

  // The index of the input that weight `term` multiplies at `spatial_index`.
  LADDER_HOST_DEVICE constexpr int input_at(int spatial_index, int term) const {
    const int y = spatial_index / get_output_side() * stride + term / kernel % kernel;
    const int x = spatial_index % get_output_side() * stride + term % kernel;
    return (term / (kernel * kernel) * side + y) * side + x;
  }

  // The index of neuron `pool_index` in the pooling window of `output_index`.
  LADDER_HOST_DEVICE constexpr int neuron_at(int output_index, int pool_index) const {
    const int pooled_side = get_output_side() / pool;
    return (output_index / pooled_side * pool + pool_index / pool) * get_output_side() +
           output_index % pooled_side * pool + pool_index % pool;
  }
};

struct Architecture {
  Geometry layers[kLayers];
  int step_count;  // the default number of time steps
};

// The network for which the tuned kernel and the trainer are written.
constexpr Architecture kMainArchitecture = {
    .layers = {{.channels = 1, .side = 28, .filters = 10, .kernel = 5, .stride = 1, .pool = 2},
               {.channels = 10, .side = 12, .filters = 16, .kernel = 3, .stride = 3, .pool = 1},
               {.channels = 16, .side = 4, .filters = 128, .kernel = 4, .stride = 1, .pool = 1},
               {.channels = 128, .side = 1, .filters = 32, .kernel = 1, .stride = 1, .pool = 1},
               {.channels = 32, .side = 1, .filters = 10, .kernel = 1, .stride = 1, .pool = 1}},
    .step_count = 2};

// A layer of kMainArchitecture, as a constant that device code can use.
template <int kLayer>
LADDER_HOST_DEVICE constexpr Geometry get_main_layer() {
  constexpr Geometry kGeometry = kMainArchitecture.layers[kLayer];
  return kGeometry;
}

// The network's input for a pixel from 0 to 255: (pixel / 255 - 0.5) / 0.5.
LADDER_HOST_DEVICE constexpr float normalised(int pixel) {
  return float(2 * pixel - 255) * (1.0f / 255);
}

}  // namespace ladder::snn
