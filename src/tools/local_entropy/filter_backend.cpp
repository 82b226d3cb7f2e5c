#include "tools/local_entropy/filter_backend.h"

#include <omp.h>

#include "harness/exit_code.h"
#include "kernels/entropy/cpu_plan.h"
#include "kernels/entropy/window_5x5.h"
#include "kernels/support/host_memory.h"

namespace local_entropy {
namespace {

class CpuBackend : public FilterBackend {
 public:
  explicit CpuBackend(const Window& window) : window_(window) {}

  std::string get_description() const override {
    const int thread_count = omp_get_max_threads();
    return std::to_string(thread_count) + (thread_count == 1 ? " CPU thread" : " CPU threads");
  }

  void run_sliding_window(const HostTile& tile) override {
    const ladder::entropy::SlidingCpuPlan plan(window_, tile.get_shape());
    plan.launch(tile, ensure_workspace(plan.get_workspace_bytes()));
  }

  void run_5x5_kernel(const HostTile& tile) override {
    const std::vector<uint8_t> levels = narrow_to_uint8(tile);
    padded_output_.resize(levels.size());
    const ladder::entropy::CpuPlan plan(ladder::entropy::make_5x5_shape(tile.rows, tile.cols));
    plan.launch({levels.data(), padded_output_.data()},
                ensure_workspace(plan.get_workspace_bytes()));
#pragma omp parallel for
    for (int64_t y = 0; y < tile.height; ++y) {
      std::copy_n(&padded_output_[(tile.top + y) * tile.cols + tile.left], tile.width,
                  tile.out + y * tile.out_stride);
    }
  }

 private:
  void* ensure_workspace(size_t bytes) {
    if (bytes > workspace_bytes_) {
      workspace_.reset();
      workspace_ = ladder::allocate_host(bytes);
      workspace_bytes_ = bytes;
    }
    return workspace_.get();
  }

  Window window_;
  std::shared_ptr<void> workspace_;
  size_t workspace_bytes_ = 0;
  std::vector<float> padded_output_;
};

// Compares cost models whose constants were measured on an H100 machine. Reading, symbol encoding
// and writing cost the same on both devices and are omitted. A line is one row or column of a
// window.
bool is_gpu_faster(const Window& window, int64_t pixel_count) {
  constexpr double kCudaStartupSeconds = 0.3, kCopySecondsPerPixel = 1e-9;
  constexpr double kCoreSecondsPerLine = 2.7e-9, kGpuSecondsPerLine = 0.04e-9;
  const double line_count = double(pixel_count) * window.side;
  const double gpu_seconds = kCudaStartupSeconds + double(pixel_count) * kCopySecondsPerPixel +
                             line_count * kGpuSecondsPerLine;
  return gpu_seconds < line_count * kCoreSecondsPerLine / omp_get_max_threads();
}

}  // namespace

std::unique_ptr<FilterBackend> make_cpu_backend(const Window& window) {
  return std::make_unique<CpuBackend>(window);
}

std::unique_ptr<FilterBackend> select_backend(const FilterOptions& options, const Window& window,
                                              int64_t pixel_count) {
  if (options.device_kind == FilterOptions::DeviceKind::kGpu) {
    if (make_gpu_backend == nullptr)
      throw ladder::UnsupportedCaseError("no GPU: local-entropy was built without nvcc");
    return make_gpu_backend(window, options.gpu_index);
  }
  if (options.device_kind == FilterOptions::DeviceKind::kAuto && make_gpu_backend != nullptr &&
      is_gpu_faster(window, pixel_count)) {
    try {
      return make_gpu_backend(window, options.gpu_index);
    } catch (const std::runtime_error&) {
      // No GPU is available, or it is out of memory. The summary reports the CPU backend.
      return make_cpu_backend(window);
    }
  }
  return make_cpu_backend(window);
}

}  // namespace local_entropy
