// The device side of programmatic dependent launch (kernels/cuda/dependent_launch.cuh). Both
// functions do nothing before Hopper.
#pragma once

namespace ladder {

// Allows the next kernel in the stream to start while this one is still running.
__device__ inline void trigger_launch_completion() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// Waits until the previous kernel in the stream has finished and its writes are visible.
__device__ inline void synchronize_grid_dependency() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

}  // namespace ladder
