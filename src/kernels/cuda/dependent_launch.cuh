// Programmatic dependent launch. From Hopper on, a kernel can start while its predecessor in the
// stream is still running, which hides the few microseconds of launch latency.
#pragma once

#include "kernels/cuda/ptx/grid_dependency.cuh"
#include "kernels/cuda/runtime.cuh"

namespace ladder {

// `kernel` must call synchronize_grid_dependency() before it accesses memory that its predecessor
// writes.
template <class... Arguments>
void launch_dependent_kernel(void (*kernel)(Arguments...), dim3 grid, dim3 block,
                             size_t shared_bytes, cudaStream_t stream,
                             const Arguments&... arguments) {
  check_launch();  // so that `kernel` never runs without its predecessor
  cudaLaunchAttribute attribute{};
  attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  attribute.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{grid, block, shared_bytes, stream, &attribute, LADDER_ARCH >= 90};
  CUDA_CHECK(cudaLaunchKernelEx(&config, kernel, arguments...));
}

}  // namespace ladder
