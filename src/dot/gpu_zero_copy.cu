// Zero-copy memory: the kernel reads host memory.
//
// Builds on:  gpu_pinned
// Bottleneck: Each value is copied to device memory, and then read only once.
// Change:     Map the pinned vectors into the GPU's address space. Every load then crosses the bus,
//             which suits data that is read once, with coalesced accesses. Short vectors save the
//             latency of the copies.
// Threads:    As gpu_pinned.
// Memory:     Mapped host memory, and no copy in device memory.

#include "dot/common/transfer.cuh"

using namespace dot;

struct DotProduct : TransferPipeline {
  explicit DotProduct(const Job& dot_job) : TransferPipeline(dot_job) {
    CUDA_CHECK(cudaHostAlloc(&host_a, vector_bytes, cudaHostAllocMapped));
    CUDA_CHECK(cudaHostAlloc(&host_b, vector_bytes, cudaHostAllocMapped));
    CUDA_CHECK(cudaHostGetDevicePointer(&device_a, host_a, 0));
    CUDA_CHECK(cudaHostGetDevicePointer(&device_b, host_b, 0));
  }

  ~DotProduct() override {
    cudaFreeHost(host_a);
    cudaFreeHost(host_b);
  }

  void launch_with_copies() override {
    clear_sum();
    launch_dot_kernel(device_a, device_b, job.out, job.n);
    download_sum();
  }

  float *device_a = nullptr, *device_b = nullptr;
};

int main(int argc, char** argv) { return ladder::on_gpu<Job, DotProduct>().run(argc, argv); }
