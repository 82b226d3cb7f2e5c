// The GPU kernel for a 5x5 window and 16 levels, with histograms that are packed into registers.
#pragma once

#include <cuda_runtime.h>

#include <array>
#include <cstddef>
#include <string>

#include "kernels/entropy/window_5x5.h"

namespace ladder::entropy {

class PackedPlan {
 public:
  // `shape` must satisfy is_5x5_shape.
  explicit PackedPlan(const Shape& shape);

  size_t get_workspace_bytes() const { return 0; }
  std::string get_code_path() const {
    return "packed (" + std::to_string(table_copy_count_) + " table copies)";
  }
  void launch(const Arguments& arguments, void* /*workspace*/, cudaStream_t stream) const {
    launch_rows(arguments, 0, shape_.rows, stream);
  }

  // Writes the output rows from `begin` up to `end`. It reads no input row from end + kRadius on,
  // so those rows can be uploaded concurrently.
  void launch_rows(const Arguments& arguments, int begin, int end, cudaStream_t stream) const;

 private:
  struct KernelConfig {
    void (*kernel)(LevelImage, int, int, int);
    int64_t resident_thread_count;
  };

  template <int kCopyCount>
  void configure_kernels();

  Shape shape_;
  int table_copy_count_;
  size_t shared_bytes_;
  std::array<KernelConfig, 3> configs_;  // indexed by packed::Alignment
};

}  // namespace ladder::entropy
