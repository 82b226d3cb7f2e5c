// The kernel and the base class of the GPU versions, which differ only in how they transfer data.
#pragma once

#include <algorithm>

#include "dot/common/problem.h"
#include "kernels/cuda/reduction.cuh"

namespace dot {

// Adds the dot product of a and b to *sum. Both vectors must be 16-byte aligned.
static __global__ void dot_kernel(const float* a, const float* b, float* sum, int64_t n) {
  const int64_t thread_index = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  float partial_sum = thread_index < n % 4 ? a[n - 1 - thread_index] * b[n - 1 - thread_index] : 0;
  for (int64_t i = thread_index; i < n / 4; i += gridDim.x * blockDim.x) {
    const float4 x = reinterpret_cast<const float4*>(a)[i],
                 y = reinterpret_cast<const float4*>(b)[i];
    partial_sum += x.x * y.x + x.y * y.y + x.z * y.z + x.w * y.w;
  }
  partial_sum = ladder::sum_over_block(partial_sum);
  if (threadIdx.x == 0) atomicAdd(sum, partial_sum);
}

inline void launch_dot_kernel(const float* a, const float* b, float* sum, int64_t n,
                              cudaStream_t stream = nullptr) {
  constexpr unsigned kBlockSize = 256, kMaxBlockCount = 1024;
  dot_kernel<<<std::min(ladder::blocks_for(n, 4 * kBlockSize), kMaxBlockCount), kBlockSize, 0,
               stream>>>(a, b, sum, n);
}

// A version allocates host_a and host_b, which import_inputs() fills, and implements
// launch_with_copies(), which reads them.
class TransferPipeline : public ladder::Pipeline {
 public:
  explicit TransferPipeline(const Job& dot_job)
      : job(dot_job), vector_bytes(dot_job.n * sizeof(float)) {
    ladder::require_bytes(2.0 * vector_bytes, ladder::get_free_device_bytes(), "GPU");
    ladder::require_host_memory(2.0 * vector_bytes);
  }

  void import_inputs() override {
    CUDA_CHECK(cudaMemcpy(host_a, job.a, vector_bytes, cudaMemcpyDefault));
    CUDA_CHECK(cudaMemcpy(host_b, job.b, vector_bytes, cudaMemcpyDefault));
  }

  // kernel_ms is the same for all versions: it times the kernel on vectors in device memory.
  void launch() override {
    clear_sum();
    launch_dot_kernel(job.a, job.b, job.out, job.n);
  }

 protected:
  void clear_sum() const { CUDA_CHECK(cudaMemsetAsync(job.out, 0, sizeof(float))); }
  void download_sum() const {
    CUDA_CHECK(cudaMemcpy(job.host_out, job.out, sizeof(float), cudaMemcpyDeviceToHost));
  }

  const Job job;
  const size_t vector_bytes;
  float *host_a = nullptr, *host_b = nullptr;
};

}  // namespace dot
