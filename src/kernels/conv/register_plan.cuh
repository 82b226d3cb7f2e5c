// Direct convolution with register tiling, for few filters.
#pragma once

#include <string>

#include "kernels/conv/heuristics.h"
#include "kernels/conv/output_tiles.cuh"

namespace ladder::conv {

class RegisterPlan {
 public:
  explicit RegisterPlan(const Shape& shape);

  size_t get_workspace_bytes() const { return 0; }
  // Describes the kernel for 16-byte aligned arrays.
  std::string get_code_path() const;
  void launch(const Arguments& arguments, void* workspace, cudaStream_t stream) const;

 private:
  struct KernelLaunch {
    KernelLaunch(const Shape& shape, bool is_aligned);

    RegisterConfig config;
    OutputTileGrid tiles;
    void (*kernel)(Shape, OutputTileGrid, const float*, const float*, float*);
  };

  Shape shape_;
  KernelLaunch aligned_launch_, unaligned_launch_;
};

}  // namespace ladder::conv
