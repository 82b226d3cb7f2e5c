// Processes the images in batches that reuse their buffers. An end-to-end run alternates between two
// streams, so that one batch is copied from pinned memory while another is computed.
#pragma once

#include <algorithm>
#include <vector>

#include "snn/common/device_layer.cuh"
#include "snn/common/problem.h"

namespace snn {

struct Batch {
  const uint8_t* images;
  uint8_t* classes;
  int image_count;
  const std::vector<DeviceLayer>& layers;
  cudaStream_t stream;

  template <class Kernel, class... KernelArguments>
  void launch_per_image(int threads_per_image, Kernel kernel, KernelArguments... arguments) const {
    launch_threads(image_count * threads_per_image, stream, kernel, arguments...);
  }
};

class BatchedPipeline : public ladder::Pipeline {
 public:
  static constexpr int kBatchSize = 2560;  // a multiple of the 16 rows of a WMMA tile

  explicit BatchedPipeline(const Job& job) : job_(job.main_network_only()) {
    for (auto& layers : layers_) layers = upload_layers(job.network, kBatchSize);
  }

  void launch() override { run_batches(false); }
  void launch_with_copies() override { run_batches(true); }

 protected:
  virtual void classify_batch(const Batch& batch, int step_count) const = 0;

 private:
  static constexpr int kStreamCount = 2;

  void run_batches(bool with_copies) const {
    for (int64_t first_image = 0; first_image < job_.count; first_image += kBatchSize) {
      const int stream_index = with_copies ? first_image / kBatchSize % kStreamCount : 0;
      const int image_count = std::min<int64_t>(kBatchSize, job_.count - first_image);
      const cudaStream_t stream = with_copies ? streams_[stream_index] : cudaStream_t{};
      const int64_t offset = first_image * kPixels;
      if (with_copies) {
        CUDA_CHECK(cudaMemcpyAsync(job_.upload_to + offset, job_.host_images + offset,
                                   image_count * kPixels, cudaMemcpyHostToDevice, stream));
      }
      classify_batch({job_.images + offset, job_.classes + first_image, image_count,
                      layers_[stream_index], stream},
                     job_.steps);
    }
    if (!with_copies) return;
    // This copy is in the default stream, which waits for both of the other streams.
    CUDA_CHECK(
        cudaMemcpyAsync(job_.host_classes, job_.classes, job_.count, cudaMemcpyDeviceToHost));
  }

  Job job_;
  std::vector<DeviceLayer> layers_[kStreamCount];
  ladder::Stream streams_[kStreamCount];
};

}  // namespace snn
