// Unified memory: one pointer for the host and the device.
//
// Builds on:  gpu_pinned
// Bottleneck: The program must manage two copies of each vector.
// Change:     Allocate with cudaMallocManaged. A page migrates to the GPU when the kernel faults on
//             it, which is slow; --prefetch on migrates all pages before the launch.
// Threads:    As gpu_pinned.
// Memory:     Managed memory, limited to the GPU's free memory. Its pages migrate back to the host
//             before each sample.

#include "dot/common/transfer.cuh"
#include "harness/exit_code.h"

using namespace dot;

struct DotProduct : TransferPipeline {
  explicit DotProduct(const Job& dot_job) : TransferPipeline(dot_job) {
    if (!ladder::get_device_attribute(cudaDevAttrConcurrentManagedAccess)) {
      throw ladder::UnsupportedCaseError("this system does not migrate managed pages on demand");
    }
    CUDA_CHECK(cudaGetDevice(&device_index));
    CUDA_CHECK(cudaMallocManaged(&host_a, vector_bytes));
    CUDA_CHECK(cudaMallocManaged(&host_b, vector_bytes));
  }

  ~DotProduct() override {
    cudaFree(host_a);
    cudaFree(host_b);
  }

  void launch_with_copies() override {
    clear_sum();
    if (is_prefetch_enabled) prefetch_vectors(device_index);
    launch_dot_kernel(host_a, host_b, job.out, job.n);
    download_sum();
  }

  void rewind() override { prefetch_vectors(cudaCpuDeviceId); }

  void prefetch_vectors(int destination) const {
    for (const float* vector : {host_a, host_b}) {
#if CUDART_VERSION >= 13000
      const cudaMemLocation location{
          destination == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice,
          destination};
      CUDA_CHECK(cudaMemPrefetchAsync(vector, vector_bytes, location, 0));
#else
      CUDA_CHECK(cudaMemPrefetchAsync(vector, vector_bytes, destination));
#endif
    }
  }

  const bool is_prefetch_enabled = job.settings.at("prefetch") == "on";
  int device_index = 0;
};

int main(int argc, char** argv) {
  const auto prefetch_setting =
      ladder::choice("prefetch", "migrate the pages before the launch", {"off", "on"});
  return ladder::on_gpu<Job, DotProduct>().with(prefetch_setting).run(argc, argv);
}
