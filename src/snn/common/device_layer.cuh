// What the layer-by-layer GPU versions share: a layer in device memory, a 1D launch and the argmax.
#pragma once

#include <vector>

#include "kernels/cuda/resources.cuh"
#include "snn/common/network.h"

namespace snn {

struct DeviceLayer : Geometry {
  DeviceLayer(const Layer& layer, int64_t image_count)
      : Geometry(layer),
        weights(ladder::copy_to_device(layer.by_term(filters))),
        biases(ladder::copy_to_device(layer.biases)),
        potentials(image_count * neurons()),
        spikes(image_count * outputs()) {}

  ladder::DeviceArray<float> weights, biases;     // the weights are [term][filter]
  ladder::DeviceArray<float> potentials, spikes;  // [image][neuron] and [image][output]
};

inline std::vector<DeviceLayer> upload_layers(const Network& network, int64_t image_count) {
  std::vector<DeviceLayer> layers;
  layers.reserve(kLayers);
  for (const Layer& layer : network.layers) layers.emplace_back(layer, image_count);
  return layers;
}

__device__ inline int64_t get_thread_index() {
  return int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

// Launches at least `thread_count` threads, and passes `thread_count` as the kernel's last argument.
template <class Kernel, class... KernelArguments>
void launch_threads(int64_t thread_count, cudaStream_t stream, Kernel kernel,
                    KernelArguments... arguments) {
  constexpr int kBlockSize = 256;
  kernel<<<ladder::blocks_for(thread_count, kBlockSize), kBlockSize, 0, stream>>>(arguments...,
                                                                                  thread_count);
}

static __global__ void argmax_kernel(const float* outputs, uint8_t* classes, int64_t image_count) {
  const int64_t image = get_thread_index();
  if (image >= image_count) return;
  const float* image_outputs = outputs + image * kClasses;
  int max_class = 0;
  for (int c = 1; c < kClasses; ++c)
    max_class = image_outputs[c] > image_outputs[max_class] ? c : max_class;
  classes[image] = max_class;
}

}  // namespace snn
