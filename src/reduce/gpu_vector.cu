// The tuned version: a grid-stride loop of 16-byte loads, in one launch.
//
// Builds on:  gpu_shuffle
// Bottleneck: A thread loads eight bytes and then spends most of its time in the tree, so too few
//             loads are in flight to saturate the memory bandwidth.
// Change:     Thread coarsening: each thread sums many elements, with several vector loads in
//             flight. The last block to finish adds the blocks' sums in a fixed order, so the
//             result is deterministic.
// Threads:    Two blocks for each SM, which stride over the input.
// Memory:     Sums in registers. One word for each block, and a counter, in global memory.

#include <algorithm>

#include "kernels/cuda/reduction.cuh"
#include "reduce/common/problem.h"

using namespace reduce;

constexpr int kBlockSize = 1024, kUnrollFactor = 2, kBlocksPerSm = 2;

__device__ unsigned finished_block_count = 0;

__device__ float compute_thread_sum(const float* __restrict__ in, int64_t n) {
  const auto* vectors = reinterpret_cast<const float4*>(in);
  float sums[kUnrollFactor] = {};
  for (int64_t i = int64_t{blockIdx.x} * kUnrollFactor * kBlockSize + threadIdx.x; i < n / 4;
       i += int64_t{gridDim.x} * kUnrollFactor * kBlockSize) {
#pragma unroll
    for (int j = 0; j < kUnrollFactor; ++j) {
      const float4 v = i + j * kBlockSize < n / 4 ? vectors[i + j * kBlockSize] : float4{};
      sums[j] += (v.x + v.y) + (v.z + v.w);
    }
  }
  float sum = blockIdx.x == 0 && threadIdx.x < n % 4 ? in[n - 1 - threadIdx.x] : 0;
#pragma unroll
  for (const float partial_sum : sums) sum += partial_sum;
  return sum;
}

__global__ void __launch_bounds__(kBlockSize)
    sum_kernel(const float* in, volatile float* block_sums, float* out, int64_t n) {
  float sum = ladder::sum_over_block(compute_thread_sum(in, n));
  if (gridDim.x > 1) {
    bool is_last_block = false;
    if (threadIdx.x == 0) {
      block_sums[blockIdx.x] = sum;
      __threadfence();  // makes the sum visible before the counter is incremented
      // The last increment wraps the counter to 0 for the next launch.
      is_last_block = atomicInc(&finished_block_count, gridDim.x - 1) == gridDim.x - 1;
      __threadfence();
    }
    if (!__syncthreads_or(is_last_block)) return;
    sum = 0;
    for (unsigned i = threadIdx.x; i < gridDim.x; i += kBlockSize) sum += block_sums[i];
    sum = ladder::sum_over_block(sum);
  }
  if (threadIdx.x == 0) *out = sum;
}

class SinglePassReduction : public ladder::Solver {
 public:
  explicit SinglePassReduction(const Job& job)
      : job_(job),
        block_count_(std::min<int64_t>(ladder::ceil_div(job.n, 4 * kUnrollFactor * kBlockSize),
                                       kBlocksPerSm * ladder::get_sm_count())),
        block_sums_(block_count_) {}

  void launch() override {
    sum_kernel<<<block_count_, kBlockSize>>>(job_.in, block_sums_.get(), job_.out, job_.n);
  }

 private:
  Job job_;
  unsigned block_count_;
  ladder::DeviceArray<float> block_sums_;
};

int main(int argc, char** argv) {
  return ladder::on_gpu<Job, SinglePassReduction>().run(argc, argv);
}
