// Copy from pinned host memory.
//
// Builds on:  gpu_pageable
// Bottleneck: The CPU copies every byte to the driver's staging buffer before the GPU can read it.
// Change:     Allocate with cudaMallocHost. Those pages are locked, so the GPU's copy engine reads
//             them by DMA, at the bandwidth of the bus.
// Threads:    As gpu_pageable.
// Memory:     Pinned host memory, which the operating system cannot page out until it is freed.

#include "dot/common/transfer.cuh"

using namespace dot;

struct DotProduct : TransferPipeline {
  explicit DotProduct(const Job& dot_job) : TransferPipeline(dot_job) {
    CUDA_CHECK(cudaMallocHost(&host_a, vector_bytes));
    CUDA_CHECK(cudaMallocHost(&host_b, vector_bytes));
    CUDA_CHECK(cudaMalloc(&device_a, vector_bytes));
    CUDA_CHECK(cudaMalloc(&device_b, vector_bytes));
  }

  ~DotProduct() override {
    cudaFreeHost(host_a);
    cudaFreeHost(host_b);
    cudaFree(device_a);
    cudaFree(device_b);
  }

  void launch_with_copies() override {
    clear_sum();
    CUDA_CHECK(cudaMemcpy(device_a, host_a, vector_bytes, cudaMemcpyHostToDevice));
    CUDA_CHECK(cudaMemcpy(device_b, host_b, vector_bytes, cudaMemcpyHostToDevice));
    launch_dot_kernel(device_a, device_b, job.out, job.n);
    download_sum();
  }

  float *device_a = nullptr, *device_b = nullptr;
};

int main(int argc, char** argv) { return ladder::on_gpu<Job, DotProduct>().run(argc, argv); }
