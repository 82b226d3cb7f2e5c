// Inference with kMainArchitecture in one kernel, on the tensor cores of compute capability 7.5 and
// later.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>

#include "kernels/snn/packed_weights.cuh"

namespace ladder::snn {

struct Shape {
  int64_t image_count;
  int step_count;

  auto operator<=>(const Shape&) const = default;
};

// `images` and `classes` may be in device memory or in pinned host memory.
struct Arguments {
  PackedNetwork weights;
  const uint8_t* images;  // [image][row][column], aligned to 16 bytes
  uint8_t* classes;       // the predicted class of each image
};

class GpuPlan {
 public:
  // Throws UnsupportedCaseError if shape.step_count exceeds 32.
  explicit GpuPlan(const Shape& shape);

  size_t get_workspace_bytes() const { return 0; }
  // Throws InvalidArgumentError if arguments.images is misaligned.
  void launch(const Arguments& arguments, void* workspace, cudaStream_t stream) const;

 private:
  Shape shape_;
  size_t shared_bytes_;
};

}  // namespace ladder::snn
