// The forward and backward passes of what follows a layer's matrix product: batch normalization,
// max-pooling and the neurons. A block is one pooled output of filter blockIdx.y, and a thread is one
// image.
//
// Over two time steps of constant input, the maximum current of a pooling window determines its
// spikes. Pooling therefore precedes the neurons, which gives the same spikes and routes the gradient
// to the neuron with the maximum current.
#pragma once

#include "tools/snn_train/linear.cuh"

namespace snn::training {

static_assert(kStepCount == 2);
constexpr float kBatchNormEpsilon = 1e-5f;

// The device arrays of one layer.
struct LayerArrays {
  float* sums;    // the matrix product; the backward pass replaces it with its gradient
  float* spikes;  // [output][step][image]
  float* spike_gradients;
  const float *gains, *biases;  // batch normalization's gamma and beta
  float *gain_gradients, *bias_gradients;
  float2* moments;             // for each output, the sum of `sums` and the sum of their squares
  float2* gradient_moments;    // for each output, the partial gradients of the bias and the gain
  float2* running_statistics;  // for each filter, the mean and variance that inference uses
};

template <int kLayer, int kBatchSize>
class PooledNeuron {
 public:
  static constexpr int kPoolSize = get_main_layer<kLayer>().pool * get_main_layer<kLayer>().pool;
  static constexpr int kInputSteps = kColumnCount<kLayer, kBatchSize> / kBatchSize;
  static constexpr int kOutputsPerFilter = kSpatialSize<kLayer> / kPoolSize;
  static constexpr float kSumsPerFilter = kSpatialSize<kLayer> * kColumnCount<kLayer, kBatchSize>;

  __device__ explicit PooledNeuron(const LayerArrays& arrays) : arrays_(arrays) {
    for_each_sum([&](float& sum, int step, int pool_index) { values_[step][pool_index] = sum; });
  }

  __device__ void store_moments() const {
    float2 thread_moments = {};
    for_each_sum([&](float&, int step, int pool_index) {
      thread_moments.x += values_[step][pool_index];
      thread_moments.y += values_[step][pool_index] * values_[step][pool_index];
    });
    store_block_sum(arrays_.moments, thread_moments);
  }

  __device__ void store_spikes() {
    run_forward();
    for (int step = 0; step < kStepCount; ++step)
      arrays_.spikes[get_spike_index(step)] = potentials_[step] >= kThreshold;
  }

  __device__ void store_gradient_moments(float sharpness) {
    run_backward(sharpness);
    float2 thread_moments = {};
    for (int step = 0; step < kInputSteps; ++step) {
      thread_moments.x += current_gradients_[step];
      thread_moments.y += current_gradients_[step] * pooled_values_[step];
    }
    store_block_sum(arrays_.gradient_moments, thread_moments);
  }

  // One thread of each filter also stores the gradients of its gain and bias, and updates its
  // running statistics.
  __device__ void replace_sums_with_gradients(float sharpness) {
    run_backward(sharpness);
    const float2 totals = sum_over_filter(arrays_.gradient_moments);
    const float scale = arrays_.gains[blockIdx.y] * rsqrtf(variance_ + kBatchNormEpsilon);
    for_each_sum([&](float& sum, int step, int pool_index) {
      const float gradient = pool_index == argmax_[step] ? current_gradients_[step] : 0;
      sum = scale *
            (gradient - (totals.x + values_[step][pool_index] * totals.y) * (1 / kSumsPerFilter));
    });
    if (blockIdx.x > 0 || threadIdx.x > 0) return;
    arrays_.bias_gradients[blockIdx.y] = totals.x;
    arrays_.gain_gradients[blockIdx.y] = totals.y;
    constexpr float kMomentum = 0.02f;
    float2& statistics = arrays_.running_statistics[blockIdx.y];
    statistics = {statistics.x + kMomentum * (mean_ - statistics.x),
                  statistics.y + kMomentum * (variance_ - statistics.y)};
  }

 private:
  __device__ static int get_output_index() { return blockIdx.y * kOutputsPerFilter + blockIdx.x; }
  __device__ static int get_spike_index(int step) {
    return (get_output_index() * kStepCount + step) * kBatchSize + threadIdx.x;
  }

  template <class Visitor>
  __device__ void for_each_sum(Visitor visit) const {
#pragma unroll
    for (int i = 0; i < kInputSteps * kPoolSize; ++i) {
      const int step = i / kPoolSize, pool_index = i % kPoolSize;
      const int row = get_main_layer<kLayer>().neuron_at(get_output_index(), pool_index);
      visit(arrays_.sums[(row * kInputSteps + step) * kBatchSize + threadIdx.x], step, pool_index);
    }
  }

  __device__ static void store_block_sum(float2* output_sums, float2 thread_value) {
    const float2 sum = {sum_over_block(thread_value.x), sum_over_block(thread_value.y)};
    if (threadIdx.x == 0) output_sums[get_output_index()] = sum;
  }

  // Every warp computes this sum redundantly, which needs no barrier.
  __device__ static float2 sum_over_filter(const float2* output_sums) {
    output_sums += blockIdx.y * kOutputsPerFilter;
    if (kOutputsPerFilter == 1) return *output_sums;
    float2 sum = {};
    for (int i = threadIdx.x % kWarpSize; i < kOutputsPerFilter; i += kWarpSize)
      sum = {sum.x + output_sums[i].x, sum.y + output_sums[i].y};
    return {sum_over_warp(sum.x), sum_over_warp(sum.y)};
  }

  // Normalizes and pools values_, and computes each time step's potential before the reset.
  __device__ void run_forward() {
    const float2 totals = sum_over_filter(arrays_.moments);
    mean_ = totals.x * (1 / kSumsPerFilter);
    variance_ = fmaxf(totals.y * (1 / kSumsPerFilter) - mean_ * mean_, 0);
    const float scale = rsqrtf(variance_ + kBatchNormEpsilon), gain = arrays_.gains[blockIdx.y];
    for_each_sum([&](float&, int step, int pool_index) {
      const float value = values_[step][pool_index] = (values_[step][pool_index] - mean_) * scale;
      if (pool_index == 0 || gain * value > gain * pooled_values_[step]) {
        pooled_values_[step] = value;
        argmax_[step] = pool_index;
      }
    });
    const auto get_current = [&](int step) {
      return gain * pooled_values_[step] + arrays_.biases[blockIdx.y];
    };
    potentials_[0] = get_current(0);
    potentials_[1] =
        get_current(kInputSteps - 1) + (potentials_[0] >= kThreshold ? 0 : potentials_[0]);
  }

  // The surrogate gradient of a spike is the derivative of an arctangent. No gradient flows through
  // the reset.
  __device__ void run_backward(float sharpness) {
    run_forward();
    const auto backpropagate_spike = [&](int step) {
      constexpr float kHalfPi = 1.5707963f;
      const float x = kHalfPi * sharpness * (potentials_[step] - kThreshold);
      return __fdividef(arrays_.spike_gradients[get_spike_index(step)] * sharpness / 2, 1 + x * x);
    };
    const float step1_gradient = backpropagate_spike(1);
    current_gradients_[kInputSteps - 1] = step1_gradient;
    const float step0_gradient =
        backpropagate_spike(0) + (potentials_[0] >= kThreshold ? 0 : step1_gradient);
    current_gradients_[0] = kInputSteps == 1 ? step0_gradient + step1_gradient : step0_gradient;
  }

  const LayerArrays& arrays_;
  float values_[kInputSteps][kPoolSize], pooled_values_[kInputSteps],
      current_gradients_[kInputSteps];
  int argmax_[kInputSteps];
  float mean_, variance_, potentials_[kStepCount];
};

template <int kLayer, int kBatchSize>
__global__ void moments_kernel(LayerArrays arrays) {
  PooledNeuron<kLayer, kBatchSize>(arrays).store_moments();
}

template <int kLayer, int kBatchSize>
__global__ void spike_kernel(LayerArrays arrays) {
  PooledNeuron<kLayer, kBatchSize>(arrays).store_spikes();
}

template <int kLayer, int kBatchSize>
__global__ void gradient_moments_kernel(LayerArrays arrays, float sharpness) {
  PooledNeuron<kLayer, kBatchSize>(arrays).store_gradient_moments(sharpness);
}

template <int kLayer, int kBatchSize>
__global__ void sum_gradient_kernel(LayerArrays arrays, float sharpness) {
  PooledNeuron<kLayer, kBatchSize>(arrays).replace_sums_with_gradients(sharpness);
}

}  // namespace snn::training
