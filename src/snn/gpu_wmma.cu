// The dense layers on tensor cores, with float16 weights.
//
// Builds on:  gpu_fused_layers
// Bottleneck: A dense layer needs two loads for each multiply-add.
// Change:     Over a batch, a dense layer is a matrix product, so WMMA computes it in 16x16 tiles.
//             Spikes are exact in float16; the weights are rounded, which changes a few classes.
// Threads:    In a dense layer a warp computes 16 neurons of 16 images. The convolutions are
//             unchanged.
// Memory:     A tile of sums passes through shared memory, since a fragment's layout is opaque.
// needs: sm_70 zlib

#include <mma.h>

#include "snn/common/batched_pipeline.cuh"

using namespace snn;

// Returns the spike, 0 or 1. At step 0, `potential` is stale data from the previous batch.
__device__ float integrate_and_fire(float& potential, float current, int step) {
  const float new_potential = current + (step > 0 ? potential : 0);
  potential = new_potential >= kThreshold ? 0 : new_potential;
  return new_potential >= kThreshold;
}

__global__ void conv1_kernel(const float* weights, const float* biases, const uint8_t* images,
                             float* potentials, float* spikes, int step, int thread_count) {
  constexpr Geometry layer = get_main_layer<0>();
  const int i = get_thread_index();
  if (i >= thread_count) return;
  const int first_neuron = layer.neuron_at(i % layer.outputs(), 0);
  const int filter = first_neuron / layer.places();
  const uint8_t* window =
      images + i / layer.outputs() * kPixels + layer.input_at(first_neuron % layer.places(), 0);

  float spike = 0;
#pragma unroll
  for (int pool_index = 0; pool_index < 4; ++pool_index) {
    float sum = biases[filter];
#pragma unroll
    for (int term = 0; term < layer.terms(); ++term) {
      const float pixel = normalised(window[layer.input_at(layer.neuron_at(0, pool_index), term)]);
      sum += weights[term * layer.filters + filter] * pixel;
    }
    spike = fmaxf(spike, integrate_and_fire(potentials[pool_index * thread_count + i], sum, step));
  }
  spikes[i] = spike;
}

__global__ void conv2_kernel(const float* weights, const float* biases, const float* input,
                             float* potentials, half* spikes, int step, int thread_count) {
  constexpr Geometry layer = get_main_layer<1>();
  const int i = get_thread_index();
  if (i >= thread_count) return;
  const int filter = i % layer.neurons() / layer.places();
  const float* window =
      input + i / layer.neurons() * layer.inputs() + layer.input_at(i % layer.places(), 0);

  float sum = biases[filter];
#pragma unroll
  for (int term = 0; term < layer.terms(); ++term) {
    sum += weights[term * layer.filters + filter] * window[layer.input_at(0, term)];
  }
  spikes[i] = integrate_and_fire(potentials[i], sum, step);
}

constexpr int kTile = 16;

// The spike buffers are padded to a multiple of kTile images, and the weights to kTile filters.
template <int kLayer>
__global__ void dense_layer_kernel(const half* weights, const float* biases, const half* input,
                                   float* potentials, half* spikes, int step, int image_count) {
  using namespace nvcuda::wmma;
  constexpr Geometry layer = get_main_layer<kLayer>();
  const int first_image = blockIdx.x * kTile, first_filter = threadIdx.y * kTile;

  fragment<matrix_a, kTile, kTile, kTile, half, row_major> input_fragment;
  fragment<matrix_b, kTile, kTile, kTile, half, col_major> weight_fragment;
  fragment<accumulator, kTile, kTile, kTile, float> sum_fragment;
  fill_fragment(sum_fragment, 0);
  for (int term = 0; term < layer.terms(); term += kTile) {
    load_matrix_sync(input_fragment, input + first_image * layer.terms() + term, layer.terms());
    load_matrix_sync(weight_fragment, weights + first_filter * layer.terms() + term, layer.terms());
    mma_sync(sum_fragment, input_fragment, weight_fragment, sum_fragment);
  }

  __shared__ alignas(32) float tiles[ladder::ceil_div(layer.filters, kTile)][kTile * kTile];
  store_matrix_sync(tiles[threadIdx.y], sum_fragment, kTile, mem_row_major);
  __syncwarp();
  for (int j = threadIdx.x; j < kTile * kTile; j += ladder::kWarpSize) {
    const int image = first_image + j / kTile, filter = first_filter + j % kTile;
    const int i = image * layer.filters + filter;
    if (image >= image_count || filter >= layer.filters) continue;
    const float sum = tiles[threadIdx.y][j] + biases[filter];
    if (kLayer + 1 < kLayers) {
      spikes[i] = integrate_and_fire(potentials[i], sum, step);
    } else {
      potentials[i] = sum + (step > 0 ? potentials[i] : 0);
    }
  }
}

class Classifier : public BatchedPipeline {
 public:
  explicit Classifier(const HalfJob& job) : BatchedPipeline(job) {
    for (const Layer& layer : job.network.layers) {
      std::vector<half> weights(layer.weights.begin(), layer.weights.end());
      weights.resize(ladder::round_up(layer.filters, kTile) * layer.terms(), half(0.0f));
      half_weights_.push_back(ladder::copy_to_device(weights));
    }
  }

  void classify_batch(const Batch& batch, int step_count) const override {
    const auto& layers = batch.layers;
    const auto get_half_spikes = [&](int i) {
      return reinterpret_cast<half*>(layers[i].spikes.get());
    };
    for (int step = 0; step < step_count; ++step) {
      const auto launch_layer = [&](auto kernel, const DeviceLayer& layer, auto input,
                                    auto output) {
        batch.launch_per_image(layer.outputs(), kernel, layer.weights.get(), layer.biases.get(),
                               input, layer.potentials.get(), output, step);
      };
      const auto launch_dense_layer = [&](auto kernel, int i) {
        const dim3 block(ladder::kWarpSize, ladder::blocks_for(layers[i].filters, kTile));
        kernel<<<ladder::blocks_for(batch.image_count, kTile), block, 0, batch.stream>>>(
            half_weights_[i].get(), layers[i].biases.get(), get_half_spikes(i - 1),
            layers[i].potentials.get(), get_half_spikes(i), step, batch.image_count);
      };
      launch_layer(conv1_kernel, layers[0], batch.images, layers[0].spikes.get());
      launch_layer(conv2_kernel, layers[1], layers[0].spikes.get(), get_half_spikes(1));
      launch_dense_layer(dense_layer_kernel<2>, 2);
      launch_dense_layer(dense_layer_kernel<3>, 3);
      launch_dense_layer(dense_layer_kernel<4>, 4);
    }
    batch.launch_per_image(1, argmax_kernel, layers.back().potentials.get(), batch.classes);
  }

 private:
  std::vector<ladder::DeviceArray<half>> half_weights_;
};

int main(int argc, char** argv) { return ladder::on_gpu<HalfJob, Classifier>().run(argc, argv); }
