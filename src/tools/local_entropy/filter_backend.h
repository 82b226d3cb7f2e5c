// The interface of the CPU and GPU backends, which filter one tile of an image at a time.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "kernels/entropy/task.h"
#include "kernels/entropy/window.h"
#include "tools/local_entropy/options.h"

namespace local_entropy {

using ladder::entropy::Window;
using HostTile = ladder::entropy::Task<uint32_t>;  // its input and output are in host memory

class FilterBackend {
 public:
  virtual ~FilterBackend() = default;
  // Describes the device, for the summary.
  virtual std::string get_description() const = 0;
  virtual void run_sliding_window(const HostTile& tile) = 0;
  // Requires a square 5x5 window, at most 16 symbols and no missing pixel.
  virtual void run_5x5_kernel(const HostTile& tile) = 0;

 protected:
  static std::vector<uint8_t> narrow_to_uint8(const HostTile& tile) {
    return {tile.in, tile.in + int64_t{tile.rows} * tile.cols};
  }
};

// Returns the backend that --device specifies. For auto, returns the one with the lower estimated
// time for `pixel_count` pixels.
std::unique_ptr<FilterBackend> select_backend(const FilterOptions& options, const Window& window,
                                              int64_t pixel_count);

std::unique_ptr<FilterBackend> make_cpu_backend(const Window& window);
// Null in a build without nvcc. Throws ladder::UnsupportedCaseError if there is no GPU.
[[gnu::weak]] std::unique_ptr<FilterBackend> make_gpu_backend(const Window& window,
                                                              int device_index);

}  // namespace local_entropy
