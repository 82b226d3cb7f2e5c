// The training loop of one epoch: shuffling, augmentation, graph replay and validation.
#pragma once

#include <numeric>
#include <utility>
#include <vector>

#include "kernels/snn/gpu_plan.cuh"
#include "tools/snn_train/model.cuh"

namespace snn::training {

constexpr int kTrainingBatchSize = 512;

// A batch is over thirty short kernels, and a CUDA graph has far less launch overhead for them.
struct CapturedGraph : ladder::UniqueHandle<cudaGraphExec_t, cudaGraphExecDestroy> {
  template <class LaunchKernels>
  CapturedGraph(cudaStream_t stream, LaunchKernels launch_kernels) {
    cudaGraph_t graph = nullptr;
    CUDA_CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    launch_kernels();
    CUDA_CHECK(cudaStreamEndCapture(stream, &graph));
    CUDA_CHECK(cudaGraphInstantiate(&handle_, graph));
    CUDA_CHECK(cudaGraphDestroy(graph));
  }
};

struct EpochResult {
  double loss, accuracy;  // means over the epoch's augmented batches
  double validation_accuracy;
  Network network;
};

// The validation set is the last twelfth of the images: 5,000 of FashionMNIST's 60,000.
class Trainer {
 public:
  static constexpr int kMinImageCount = 2 * kTrainingBatchSize;

  Trainer(const Hyperparameters& hyperparameters, const std::vector<uint8_t>& images,
          const std::vector<uint8_t>& labels)
      : hyperparameters_(hyperparameters),
        labels_(labels),
        validation_count_(labels.size() / 12),
        training_count_(labels.size() - validation_count_),
        batch_count_(training_count_ / kTrainingBatchSize),
        images_(ladder::copy_to_device(images)),
        model_(hyperparameters),
        batch_graph_(stream_, [&] { launch_batch(); }),
        next_samples_(generate_samples(0)),
        validation_plan_({.image_count = validation_count_, .step_count = kStepCount}),
        packed_weights_(model_.export_network().layers) {}

  int get_validation_count() const { return validation_count_; }

  EpochResult run_epoch(int epoch_index) {
    const int sample_count = batch_count_ * kTrainingBatchSize;
    const Progress initial_progress{epoch_index * batch_count_, 0, 0, 0};
    CUDA_CHECK(cudaMemcpyAsync(progress_.get(), &initial_progress, sizeof initial_progress,
                               cudaMemcpyHostToDevice, stream_));
    CUDA_CHECK(cudaMemcpyAsync(samples_.get(), next_samples_.data(), sample_count * sizeof(Sample),
                               cudaMemcpyHostToDevice, stream_));
    for (int batch = 0; batch < batch_count_; ++batch)
      CUDA_CHECK(cudaGraphLaunch(batch_graph_, stream_));
    next_samples_ = generate_samples(epoch_index + 1);  // overlaps the GPU's work

    const Progress progress = ladder::copy_to_host(progress_.get(), 1)[0];
    if (!std::isfinite(progress.loss)) {
      throw std::runtime_error(
          ladder::format_text("the loss of epoch %d is not finite; lower --rate", epoch_index + 1));
    }
    const Network network = model_.export_network();
    return {.loss = progress.loss / sample_count,
            .accuracy = progress.correct_count / sample_count,
            .validation_accuracy = compute_validation_accuracy(network),
            .network = network};
  }

 private:
  void launch_batch() const {
    model_.compute_gradients(images_.get(), samples_.get(), progress_.get(), stream_);
    model_.run_optimizer_step(progress_.get(), hyperparameters_.epoch_count * batch_count_,
                              stream_);
  }

  // A Fisher-Yates shuffle of the training images. An epoch drops its last, incomplete batch.
  std::vector<Sample> generate_samples(int epoch_index) const {
    const ladder::Random random(hyperparameters_.seed, kLayers + epoch_index);
    std::vector<Sample> samples(training_count_);
    uint64_t counter = 0;
    for (int i = 0; i < training_count_; ++i) {
      const bool is_shifted = random.get_fraction(counter++) < hyperparameters_.shift_probability;
      const auto generate_shift = [&] {
        return int8_t(is_shifted ? random.get_integer(3, counter++) - 1 : 0);
      };
      samples[i] = {
          .image_index = i,
          .shift_y = generate_shift(),
          .shift_x = generate_shift(),
          .is_flipped = random.get_fraction(counter++) < hyperparameters_.flip_probability,
          .label = labels_[i]};
      std::swap(samples[i], samples[random.get_integer(i + 1, counter++)]);
    }
    return samples;
  }

  // Uses the inference kernel, so that the accuracy is exactly that of the saved weights.
  double compute_validation_accuracy(const Network& network) {
    packed_weights_.upload_layers(network.layers);
    const uint8_t* validation_images = images_.get() + int64_t{training_count_} * kPixels;
    validation_plan_.launch({packed_weights_.get(), validation_images, classes_.get()},
                            /*workspace=*/nullptr, cudaStream_t{});
    const std::vector<uint8_t> classes = ladder::copy_to_host(classes_.get(), validation_count_);
    const int correct_count =
        std::inner_product(classes.begin(), classes.end(), labels_.begin() + training_count_, 0,
                           std::plus(), std::equal_to());
    return double(correct_count) / validation_count_;
  }

  Hyperparameters hyperparameters_;
  std::vector<uint8_t> labels_;
  int validation_count_, training_count_, batch_count_;
  ladder::DeviceArray<uint8_t> images_, classes_{size_t(validation_count_)};
  ladder::DeviceArray<Sample> samples_{labels_.size()};
  ladder::DeviceArray<Progress> progress_{1};
  ladder::Stream stream_;
  Model<kTrainingBatchSize> model_;
  CapturedGraph batch_graph_;
  std::vector<Sample> next_samples_;
  GpuPlan validation_plan_;
  PackedWeights packed_weights_;
};

}  // namespace snn::training
