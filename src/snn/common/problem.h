// Classifies FashionMNIST images with a spiking CNN of five layers (kernels/snn/geometry.h).
//
// The image is the input at every time step. Each layer but the last feeds integrate-and-fire
// neurons: a membrane potential starts at 0 and accumulates the layer's output, and when it reaches
// 1 the neuron spikes and the potential is reset to 0. The predicted class is the argmax of the last
// layer's outputs, summed over the time steps.
#pragma once

#include <cstdint>

#include "harness/version.h"
#include "snn/common/network.h"

namespace snn {

// A version's arguments. `images` and `classes` are in the memory of the device that runs the
// version, and `network` is in host memory.
struct Job {
  explicit Job(const ladder::Context& context);
  static const ladder::Problem& problem();

  // Skips the case if the weights are those of the template network.
  const Job& main_network_only() const {
    if (!network.is_template) return *this;
    throw ladder::UnsupportedCaseError(
        "this version does not support the template network; gpu_naive does");
  }

  int64_t count;  // of images
  int steps;
  Network network;
  const uint8_t* images;  // [image][row][column]
  uint8_t* classes;       // the output

  // For a version that makes its own copies.
  const uint8_t* host_images;
  uint8_t* upload_to;  // `images`, writable
  uint8_t* host_classes;
};

// The same, with the dense layers' weights rounded to float16.
struct HalfJob : Job {
  using Job::Job;
  static const ladder::Problem& problem();
};

}  // namespace snn
