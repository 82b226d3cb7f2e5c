// Convolution as an implicit GEMM on the CUDA cores, for many filters on any GPU.
#pragma once

#include <string>

#include "kernels/conv/gemm_workspace.h"
#include "kernels/cuda/runtime.cuh"

namespace ladder::conv {

class ImplicitGemmPlan {
 public:
  explicit ImplicitGemmPlan(const Shape& shape);

  size_t get_workspace_bytes() const { return arrays_.layout.get_total_bytes(); }
  std::string get_code_path() const;
  void prepare_workspace(void* workspace, cudaStream_t stream) const;
  void launch(const Arguments& arguments, void* workspace, cudaStream_t stream) const;

 private:
  struct Kernel {
    void (*function)(Shape, const float*, const float*, const Tap<int64_t>*, gemm::SplitKParams,
                     gemm::Matrix<float>, bool);
    int thread_count;
    size_t shared_bytes;
  };

  template <size_t kTileIndex = 0>
  static Kernel find_kernel(const GemmTile& tile);

  Shape shape_;
  GemmConfig config_;
  GemmWorkspace<int64_t> arrays_;
  Kernel kernel_;
};

}  // namespace ladder::conv
