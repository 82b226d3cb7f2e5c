// The trainable parameters, and the AdamW optimizer with a cosine learning-rate schedule.
#pragma once

#include "tools/snn_train/batch.cuh"
#include "tools/snn_train/hyperparameters.h"

namespace snn::training {

struct ParameterArray {
  float* values;
  float* partial_gradients;  // [partition][element]; the gradient is the sum over the partitions
  float2* moments;           // Adam's first and second moments
  int element_count, partition_count;
  bool has_weight_decay;
};

enum ParameterKind { kWeights, kGains, kBiases, kParameterKindCount };

constexpr int get_parameter_index(int layer_index, ParameterKind kind) {
  return kParameterKindCount * layer_index + kind;
}

// The last layer has no batch normalization, so its gains are unused.
struct ModelParameters {
  static constexpr int kArrayCount = kParameterKindCount * kLayers;
  ParameterArray arrays[kArrayCount];
};

// blockIdx.y is the index of the array.
static __global__ void adamw_kernel(ModelParameters parameters, const Progress* progress,
                                    Hyperparameters hyperparameters, int optimizer_step_count) {
  constexpr float kBeta1 = 0.9f, kBeta2 = 0.999f, kEpsilon = 1e-6f;
  const ParameterArray& array = parameters.arrays[blockIdx.y];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= array.element_count) return;
  float gradient = 0;
#pragma unroll 16
  for (int partition = 0; partition < array.partition_count; ++partition)
    gradient += array.partial_gradients[partition * array.element_count + i];

  const float step = progress->optimizer_step;
  const float learning_rate =
      hyperparameters.learning_rate * (1 + cospif((step - 1) / optimizer_step_count)) / 2;
  const float2 old_moments = array.moments[i];
  const float2 moments =
      array.moments[i] = {kBeta1 * old_moments.x + (1 - kBeta1) * gradient,
                          kBeta2 * old_moments.y + (1 - kBeta2) * gradient * gradient};
  const float direction = moments.x / (1 - powf(kBeta1, step)) /
                          (sqrtf(moments.y / (1 - powf(kBeta2, step))) + kEpsilon);
  array.values[i] -=
      learning_rate *
      (direction + (array.has_weight_decay ? hyperparameters.weight_decay * array.values[i] : 0));
}

}  // namespace snn::training
