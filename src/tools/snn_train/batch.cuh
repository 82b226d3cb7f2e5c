// The kernels that read a batch's samples: the input augmentation and the loss.
#pragma once

#include "tools/snn_train/neurons.cuh"

namespace snn::training {

// A training image with its augmentation in one epoch.
struct Sample {
  int image_index;
  int8_t shift_y, shift_x;
  bool is_flipped;
  uint8_t label;
};

// This is in device memory, so that the kernels' arguments are the same for every batch and one CUDA
// graph can be replayed.
struct Progress {
  int optimizer_step;         // the number of batches so far, in all epochs
  int batch_index;            // within the epoch
  float loss, correct_count;  // summed over the epoch
};

// blockIdx.x is a row of pixels, and a thread is one image.
template <int kBatchSize>
__global__ void gather_batch_kernel(const uint8_t* __restrict__ images, const Sample* samples,
                                    const Progress* progress, float* __restrict__ pixels) {
  const int column = blockIdx.y * blockDim.x + threadIdx.x;
  const Sample sample = samples[progress->batch_index * kBatchSize + column];
  const unsigned source_y = blockIdx.x - sample.shift_y;
  const uint8_t* image = images + int64_t{sample.image_index} * kPixels;
#pragma unroll
  for (int x = 0; x < kImageSide; ++x) {
    const unsigned source_x = (sample.is_flipped ? kImageSide - 1 - x : x) - sample.shift_x;
    const int pixel = source_y < kImageSide && source_x < kImageSide
                          ? image[source_y * kImageSide + source_x]
                          : 0;
    pixels[(blockIdx.x * kImageSide + x) * kBatchSize + column] = normalised(pixel);
  }
}

// Adds the batch's softmax cross-entropy to `progress`, and replaces the last layer's sums with
// their gradient. The logits are that layer's outputs averaged over the time steps. The grid is one
// block, with a thread for each image.
template <int kBatchSize>
__global__ void loss_kernel(LayerArrays last_layer, const Sample* samples, float label_smoothing,
                            Progress* progress) {
  const int label = samples[progress->batch_index * kBatchSize + threadIdx.x].label;
  const auto get_sum = [&](int c, int step) -> float& {
    return last_layer.sums[(c * kStepCount + step) * kBatchSize + threadIdx.x];
  };
  float logits[kClasses], max_logit = -INFINITY, exp_sum = 0;
#pragma unroll
  for (int c = 0; c < kClasses; ++c) {
    logits[c] = (get_sum(c, 0) + get_sum(c, 1)) / kStepCount + last_layer.biases[c];
    max_logit = fmaxf(max_logit, logits[c]);
  }
#pragma unroll
  for (const float logit : logits) exp_sum += expf(logit - max_logit);

  float logit_gradients[kClasses], loss = 0, correct_count = 0;
#pragma unroll
  for (int c = 0; c < kClasses; ++c) {
    const float target = label_smoothing / kClasses + (c == label ? 1 - label_smoothing : 0);
    const float log_probability = logits[c] - max_logit - logf(exp_sum);
    loss -= target * log_probability;
    correct_count += c == label && logits[c] == max_logit;
    logit_gradients[c] = expf(log_probability) - target;
    get_sum(c, 0) = get_sum(c, 1) = logit_gradients[c] / kStepCount;
  }
#pragma unroll
  for (int c = 0; c < kClasses; ++c) {
    const float bias_gradient = sum_over_block(logit_gradients[c]);
    if (threadIdx.x == 0) last_layer.bias_gradients[c] = bias_gradient;
  }
  const float batch_loss = sum_over_block(loss);
  const float batch_correct_count = sum_over_block(correct_count);
  if (threadIdx.x > 0) return;
  *progress = {progress->optimizer_step + 1, progress->batch_index + 1, progress->loss + batch_loss,
               progress->correct_count + batch_correct_count};
}

}  // namespace snn::training
