// Copy from pageable host memory, then compute.
//
// Builds on:  cpu
// Bottleneck: One core, and each addition depends on the previous one.
// Change:     The three steps of a CUDA program: copy to the device, launch, copy to the host.
// Threads:    A grid-stride loop with one sum for each block (common/transfer.cuh).
// Memory:     The operating system can move malloc's pages, so the driver first copies them to a
//             pinned staging buffer.

#include <cstdlib>

#include "dot/common/transfer.cuh"

using namespace dot;

struct DotProduct : TransferPipeline {
  explicit DotProduct(const Job& dot_job) : TransferPipeline(dot_job) {
    host_a = static_cast<float*>(std::malloc(vector_bytes));
    host_b = static_cast<float*>(std::malloc(vector_bytes));
    CUDA_CHECK(cudaMalloc(&device_a, vector_bytes));
    CUDA_CHECK(cudaMalloc(&device_b, vector_bytes));
  }

  ~DotProduct() override {
    std::free(host_a);
    std::free(host_b);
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
