// A kernel for each layer and step, over all images at once.
//
// Builds on:  cpu
// Bottleneck: One CPU core classifies the images sequentially.
// Change:     Each loop over images and neurons becomes a kernel: integrate, fire, pool.
// Threads:    One for each neuron of each image.
// Memory:     Global memory for everything, so each value is written by one kernel and read back by
//             the next.
// needs: zlib

#include "snn/common/device_layer.cuh"
#include "snn/common/problem.h"

using namespace snn;

__global__ void normalize_kernel(const uint8_t* images, float* pixels, int64_t thread_count) {
  const int64_t i = get_thread_index();
  if (i < thread_count) pixels[i] = normalised(images[i]);
}

__global__ void integrate_kernel(Geometry layer, const float* weights, const float* biases,
                                 const float* input, float* potentials, int64_t thread_count) {
  const int64_t i = get_thread_index(), image = i / layer.neurons();
  if (i >= thread_count) return;
  const int neuron = i % layer.neurons(), filter = neuron / layer.places();
  const float* window = input + image * layer.inputs() + layer.input_at(neuron % layer.places(), 0);
  const float* weight = weights + filter;
  float sum = biases[filter];
  for (int c = 0; c < layer.channels; ++c) {
    for (int dy = 0; dy < layer.kernel; ++dy) {
      for (int dx = 0; dx < layer.kernel; ++dx, weight += layer.filters) {
        sum += *weight * window[(c * layer.side + dy) * layer.side + dx];
      }
    }
  }
  potentials[i] += sum;
}

__global__ void fire_kernel(float* potentials, float* spikes, int64_t thread_count) {
  const int64_t i = get_thread_index();
  if (i >= thread_count) return;
  spikes[i] = potentials[i] >= kThreshold;
  if (potentials[i] >= kThreshold) potentials[i] = 0;
}

__global__ void max_pool_kernel(Geometry layer, const float* spikes, float* pooled,
                                int64_t thread_count) {
  const int64_t i = get_thread_index();
  if (i >= thread_count) return;
  const float* image_spikes = spikes + i / layer.outputs() * layer.neurons();
  float max_spike = 0;
  for (int pool_index = 0; pool_index < layer.pool * layer.pool; ++pool_index) {
    max_spike = fmaxf(max_spike, image_spikes[layer.neuron_at(i % layer.outputs(), pool_index)]);
  }
  pooled[i] = max_spike;
}

class Classifier : public ladder::Solver {
 public:
  explicit Classifier(const Job& job)
      : job_(job),
        layers_(upload_layers(job.network, job.count)),
        pixels_(job.count * kPixels),
        unpooled_spikes_(job.count * layers_[0].neurons()) {}

  void launch() override {
    for (const DeviceLayer& layer : layers_) {
      CUDA_CHECK(
          cudaMemsetAsync(layer.potentials.get(), 0, job_.count * layer.neurons() * sizeof(float)));
    }
    launch_per_image(kPixels, normalize_kernel, job_.images, pixels_.get());
    for (int step = 0; step < job_.steps; ++step) {
      const float* input = pixels_.get();
      for (const DeviceLayer& layer : layers_) {
        launch_per_image(layer.neurons(), integrate_kernel, Geometry(layer), layer.weights.get(),
                         layer.biases.get(), input, layer.potentials.get());
        if (&layer == &layers_.back()) break;
        const bool has_pooling = layer.pool > 1;
        launch_per_image(layer.neurons(), fire_kernel, layer.potentials.get(),
                         (has_pooling ? unpooled_spikes_ : layer.spikes).get());
        if (has_pooling) {
          launch_per_image(layer.outputs(), max_pool_kernel, Geometry(layer),
                           unpooled_spikes_.get(), layer.spikes.get());
        }
        input = layer.spikes.get();
      }
    }
    launch_per_image(1, argmax_kernel, layers_.back().potentials.get(), job_.classes);
  }

 private:
  template <class Kernel, class... KernelArguments>
  void launch_per_image(int threads_per_image, Kernel kernel, KernelArguments... arguments) const {
    launch_threads(job_.count * threads_per_image, cudaStream_t{}, kernel, arguments...);
  }

  Job job_;
  std::vector<DeviceLayer> layers_;
  ladder::DeviceArray<float> pixels_, unpooled_spikes_;
};

int main(int argc, char** argv) { return ladder::on_gpu<Job, Classifier>().run(argc, argv); }
