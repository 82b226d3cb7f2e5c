// A copy stream and a compute stream, so that one chunk's kernel overlaps the next chunk's copy.
//
// Builds on:  gpu_pinned
// Bottleneck: The kernel starts only after both vectors have been copied.
// Change:     Copy in chunks, asynchronously. The kernel is a small fraction of the time, so the
//             overlap gains a few percent at most; entropy/gpu_streams gains more.
// Threads:    As gpu_pinned, with one launch for each chunk.
// Memory:     As gpu_pinned. Copies from pageable memory would not be asynchronous.

#include "dot/common/transfer.cuh"

using namespace dot;

// Each chunk adds a few microseconds of launch overhead, so a short vector is one chunk.
constexpr int64_t kMaxChunkCount = 4, kMinChunkSize = 1 << 21;

struct DotProduct : TransferPipeline {
  explicit DotProduct(const Job& dot_job) : TransferPipeline(dot_job) {
    CUDA_CHECK(cudaMallocHost(&host_a, vector_bytes));
    CUDA_CHECK(cudaMallocHost(&host_b, vector_bytes));
    CUDA_CHECK(cudaMalloc(&device_a, vector_bytes));
    CUDA_CHECK(cudaMalloc(&device_b, vector_bytes));
    CUDA_CHECK(cudaStreamCreate(&copy_stream));
    CUDA_CHECK(cudaStreamCreate(&compute_stream));
    CUDA_CHECK(cudaEventCreateWithFlags(&copy_finished, cudaEventDisableTiming));
  }

  ~DotProduct() override {
    cudaFreeHost(host_a);
    cudaFreeHost(host_b);
    cudaFree(device_a);
    cudaFree(device_b);
    cudaStreamDestroy(copy_stream);
    cudaStreamDestroy(compute_stream);
    cudaEventDestroy(copy_finished);
  }

  void launch_with_copies() override {
    clear_sum();
    const int64_t chunk_size =
        std::max(ladder::ceil_div(job.n, 4 * kMaxChunkCount) * 4, kMinChunkSize);
    for (int64_t offset = 0; offset < job.n; offset += chunk_size) {
      const int64_t count = std::min(chunk_size, job.n - offset),
                    chunk_bytes = count * sizeof(float);
      CUDA_CHECK(cudaMemcpyAsync(device_a + offset, host_a + offset, chunk_bytes,
                                 cudaMemcpyHostToDevice, copy_stream));
      CUDA_CHECK(cudaMemcpyAsync(device_b + offset, host_b + offset, chunk_bytes,
                                 cudaMemcpyHostToDevice, copy_stream));
      CUDA_CHECK(cudaEventRecord(copy_finished, copy_stream));
      CUDA_CHECK(cudaStreamWaitEvent(compute_stream, copy_finished));
      launch_dot_kernel(device_a + offset, device_b + offset, job.out, count, compute_stream);
    }
    download_sum();  // on the default stream, which waits for both streams
  }

  float *device_a = nullptr, *device_b = nullptr;
  cudaStream_t copy_stream = nullptr, compute_stream = nullptr;
  cudaEvent_t copy_finished = nullptr;
};

int main(int argc, char** argv) { return ladder::on_gpu<Job, DotProduct>().run(argc, argv); }
