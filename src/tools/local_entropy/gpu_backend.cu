#include "harness/gpu.cuh"
#include "kernels/cuda/resources.cuh"
#include "kernels/entropy/packed_plan.cuh"
#include "kernels/entropy/sliding_gpu_plan.cuh"
#include "tools/local_entropy/filter_backend.h"

namespace local_entropy {
namespace {

class GpuBackend : public FilterBackend {
 public:
  GpuBackend(const Window& window, int device_index)
      : device_index_(device_index), window_(window), cpu_backend_(make_cpu_backend(window)) {}

  std::string get_description() const override {
    return "GPU " + std::to_string(device_index_) +
           (has_used_cpu_ ? ", and the CPU for tiles with too many symbols" : "");
  }

  void run_sliding_window(const HostTile& tile) override {
    if (tile.symbols > ladder::entropy::kMaxGpuSymbolCount) {
      has_used_cpu_ = true;
      return cpu_backend_->run_sliding_window(tile);
    }
    HostTile device_tile = tile;
    device_tile.in = copy_to_device(tile.in, size_t(tile.rows) * tile.cols);
    device_tile.out = output_buffer_.ensure_capacity<float>(size_t(tile.height) * tile.width);
    device_tile.out_stride = tile.width;
    const ladder::entropy::SlidingGpuPlan<uint32_t> plan(window_, tile.get_shape());
    void* workspace = workspace_.ensure_capacity<std::byte>(plan.get_workspace_bytes());
    plan.prepare_workspace(workspace, cudaStream_t{});
    plan.launch(device_tile, workspace, cudaStream_t{});
    copy_to_host(tile, device_tile.out, device_tile.out_stride);
  }

  void run_5x5_kernel(const HostTile& tile) override {
    const std::vector<uint8_t> levels = narrow_to_uint8(tile);
    float* padded_output = output_buffer_.ensure_capacity<float>(levels.size());
    const ladder::entropy::PackedPlan plan(ladder::entropy::make_5x5_shape(tile.rows, tile.cols));
    plan.launch_rows({copy_to_device(levels.data(), levels.size()), padded_output}, tile.top,
                     tile.top + tile.height, cudaStream_t{});
    copy_to_host(tile, padded_output + int64_t{tile.top} * tile.cols + tile.left, tile.cols);
  }

 private:
  template <class T>
  const T* copy_to_device(const T* values, size_t element_count) {
    T* device_values = input_buffer_.ensure_capacity<T>(element_count);
    CUDA_CHECK(
        cudaMemcpy(device_values, values, element_count * sizeof(T), cudaMemcpyHostToDevice));
    return device_values;
  }

  static void copy_to_host(const HostTile& tile, const float* device_output, int64_t stride) {
    CUDA_CHECK(cudaMemcpy2D(tile.out, tile.out_stride * sizeof(float), device_output,
                            stride * sizeof(float), tile.width * sizeof(float), tile.height,
                            cudaMemcpyDeviceToHost));
  }

  int device_index_;
  Window window_;
  ladder::GrowableDeviceBuffer input_buffer_, output_buffer_, workspace_;
  std::unique_ptr<FilterBackend> cpu_backend_;
  bool has_used_cpu_ = false;
};

}  // namespace

std::unique_ptr<FilterBackend> make_gpu_backend(const Window& window, int device_index) {
  ladder::open_gpu(device_index);
  return std::make_unique<GpuBackend>(window, device_index);
}

}  // namespace local_entropy
