// Local entropy on the current GPU, with the fastest kernel for the shape.
#pragma once

#include <cuda_runtime.h>

#include <string>
#include <variant>

#include "kernels/entropy/packed_plan.cuh"
#include "kernels/entropy/shape.h"
#include "kernels/entropy/sliding_gpu_plan.cuh"

namespace ladder::entropy {

class GpuPlan {
 public:
  // Throws InvalidArgumentError.
  explicit GpuPlan(const Shape& shape) : shape_(shape), plan_(select_plan(shape)) {}

  size_t get_workspace_bytes() const;
  std::string get_code_path() const;
  void prepare_workspace(void* workspace, cudaStream_t stream) const;
  void launch(const Arguments& arguments, void* workspace, cudaStream_t stream) const;

 private:
  using AnyPlan = std::variant<PackedPlan, SlidingGpuPlan<MaskedUint4>, SlidingGpuPlan<uint8_t>,
                               SlidingGpuPlan<uint16_t>>;

  static AnyPlan select_plan(const Shape& shape);

  Shape shape_;
  AnyPlan plan_;
};

}  // namespace ladder::entropy
