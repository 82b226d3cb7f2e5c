// The reduction of split-K (split_k_workspace.h).
#pragma once

#include "kernels/cuda/dependent_launch.cuh"
#include "kernels/gemm/split_k_workspace.h"
#include "kernels/gemm/tile_scheduler.cuh"

namespace ladder::gemm {

constexpr int kReductionThreads = 256;

// threadIdx.x selects one of consecutive elements of C. If there are many partitions, they are
// distributed over threadIdx.y.
template <class TilePredicate>
__global__ void split_k_reduction_kernel(Matrix<float> partials, SplitKParams params,
                                         Matrix<float> c, TilePredicate tile_predicate,
                                         LinearCombination combine) {
  __shared__ float thread_sums[kReductionThreads];
  const int element = blockIdx.x * blockDim.x + threadIdx.x;
  const int row = element / c.cols, col = element % c.cols;
  synchronize_grid_dependency();
  const bool is_active = row < c.rows && tile_predicate.contains_element(row, col);
  float sum = 0;
#pragma unroll 8
  for (int partition = threadIdx.y; partition < (is_active ? params.partition_count : 0);
       partition += blockDim.y) {
    sum += *partials.get_element_pointer(partition * params.row_stride + row, col);
  }
  thread_sums[threadIdx.y * blockDim.x + threadIdx.x] = sum;
  __syncthreads();
  if (threadIdx.y > 0 || !is_active) return;
  for (unsigned y = 1; y < blockDim.y; ++y) sum += thread_sums[y * blockDim.x + threadIdx.x];
  float* output = c.get_element_pointer(row, col);
  *output = combine(sum, output);
}

// Follows the product's kernel in `stream`. Does nothing if k is not split.
template <class TilePredicate = AllTilesPredicate>
void reduce_split_k(const SplitKWorkspace& split_k, const Matrix<float>& c, void* workspace,
                    cudaStream_t stream, LinearCombination combine = {},
                    TilePredicate tile_predicate = {}) {
  if (!split_k.is_split()) return;
  const SplitKParams& params = split_k.get_params();
  const int threads_per_element = params.partition_count > 128  ? 32
                                  : params.partition_count > 16 ? 8
                                                                : 1;
  const dim3 block(kReductionThreads / threads_per_element, threads_per_element);
  launch_dependent_kernel(split_k_reduction_kernel<TilePredicate>,
                          blocks_for(c.rows * c.cols, block.x), block, 0, stream,
                          split_k.get_output(c, workspace), params, c, tile_predicate, combine);
}

}  // namespace ladder::gemm
