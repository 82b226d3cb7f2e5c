// The hyperparameters of training. The defaults produced data/weights.
#pragma once

#include <cstdint>

namespace snn::training {

struct Hyperparameters {
  uint64_t seed = 1;
  int epoch_count = 600;
  float learning_rate = 0.01f;  // AdamW's initial rate, which a cosine schedule decays to 0
  float weight_decay = 0.05f;
  float label_smoothing = 0.05f;
  float surrogate_sharpness = 4;   // of the arctangent whose derivative is the surrogate gradient
  float flip_probability = 0.5f;   // of a horizontal flip of an image
  float shift_probability = 0.5f;  // of a shift by up to one pixel along each axis
};

}  // namespace snn::training
