// The tiled float32 kernel, and its launch.
#pragma once

#include "kernels/gemm/mainloop.cuh"
#include "kernels/gemm/split_k.cuh"
#include "kernels/gemm/thread_accumulators.cuh"

namespace ladder::gemm {

using Accumulators128 = ThreadAccumulators<128, 128, 8, 8>;
using Accumulators64 = ThreadAccumulators<64, 64, 8, 4>;
using Accumulators32 = ThreadAccumulators<32, 32, 4, 4>;

constexpr int kThreadsPerSm = 512;  // which leaves 128 registers for each

// Copies the tiles of an operand that have kLineCount rows of op(A) or columns of op(B). A stage is
// indexed by k first, so if k is contiguous in memory the copy transposes, one element at a time.
template <bool kIsKContiguous, int kLineCount, int kThreads, bool kIsVectorized>
using OperandLoader =
    std::conditional_t<kIsKContiguous,
                       PredicatedTileLoader<float, kLineCount, kTileK, kThreads, 4,
                                            KDirection::kAlongRow, /*kTranspose=*/true>,
                       PredicatedTileLoader<float, kTileK, kLineCount, kThreads,
                                            kIsVectorized ? 16 : 4, KDirection::kAlongColumn>>;

template <bool kIsKContiguous>
__device__ int& get_k_extent(Matrix<const float>& operand) {
  return kIsKContiguous ? operand.cols : operand.rows;
}

// The calling block's partition of a product whose partial results are stacked in `operands.c`.
template <bool kTransposeA, bool kTransposeB>
__device__ Operands<float> get_split_k_operands(Operands<float> operands, SplitKParams params) {
  auto& [a, b, c] = operands;
  const int first_k = blockIdx.y * params.partition_size;
  a.data = kTransposeA ? a.get_element_pointer(first_k, 0) : a.data + first_k;
  b.data = kTransposeB ? b.data + first_k : b.get_element_pointer(first_k, 0);
  get_k_extent<!kTransposeA>(a) = get_k_extent<kTransposeB>(b) =
      min(params.partition_size, get_k_extent<!kTransposeA>(a) - first_k);
  c.data = c.get_element_pointer(blockIdx.y * params.row_stride, 0);
  c.rows = kTransposeA ? a.cols : a.rows;
  return operands;
}

// kIsVectorized requires that C is vectorizable, and each operand in which k is not contiguous.
// Without kIsScaled, `combine` is ignored.
template <class Accumulators, bool kTransposeA, bool kTransposeB, bool kIsVectorized,
          bool kIsScaled, class TilePredicate>
__global__ void __launch_bounds__(Accumulators::kThreads, kThreadsPerSm / Accumulators::kThreads)
    simt_gemm_kernel(Operands<float> operands, SplitKParams params, TilePredicate tile_predicate,
                     LinearCombination combine) {
  constexpr int kTileM = Accumulators::kTileM, kTileN = Accumulators::kTileN,
                kThreads = Accumulators::kThreads;
  using Stage = Accumulators::template Stage<kTransposeB>;
  extern __shared__ float4 simt_shared_memory[];
  const auto [a, b, c] = get_split_k_operands<kTransposeA, kTransposeB>(operands, params);
  trigger_launch_completion();
  TileOffset tile;
  if (!tile_predicate.find_tile(ThreadblockSwizzle<kTileM, kTileN>(c), blockIdx.x, tile)) return;

  Accumulators accumulators;
  run_mainloop(reinterpret_cast<Stage*>(simt_shared_memory),
               ((kTransposeA ? a.rows : a.cols) + kTileK - 1) / kTileK,
               OperandLoader<!kTransposeA, kTileM, kThreads, kIsVectorized>(a, tile.row),
               OperandLoader<kTransposeB, kTileN, kThreads, kIsVectorized>(b, tile.col),
               [&](const Stage& stage) { accumulators.accumulate_stage(stage); });
  if constexpr (kIsScaled) accumulators.scale_outputs(combine, c, tile);
  accumulators.template store_outputs<kIsVectorized>(c, tile);
}

// Launches the kernel for the tiles that `tile_predicate` selects, and its split-K reduction.
template <class Accumulators, class TilePredicate = AllTilesPredicate>
void launch_simt_gemm(const Shape& shape, const Arguments& arguments,
                      const SplitKWorkspace& split_k, void* workspace, cudaStream_t stream,
                      TilePredicate tile_predicate = {}) {
  const auto [a, b, c] = make_operands(shape, arguments);
  const Operands<float> operands{a, b, split_k.get_output(c, workspace)};
  const LinearCombination combine{arguments.alpha, arguments.beta},
      epilogue = split_k.get_epilogue(combine);
  const bool is_vectorized = operands.c.is_vectorizable() &&
                             (!shape.transpose_a || a.is_vectorizable()) &&
                             (shape.transpose_b || b.is_vectorizable());
  const dim3 grid(TileGrid<Accumulators::kTileM, Accumulators::kTileN>(c).size(),
                  split_k.get_params().partition_count);

  const auto launch_kernel = [&]<bool kTransposeA, bool kTransposeB, bool kIsScaled = true>() {
    const auto kernel = is_vectorized ? simt_gemm_kernel<Accumulators, kTransposeA, kTransposeB,
                                                         true, kIsScaled, TilePredicate>
                                      : simt_gemm_kernel<Accumulators, kTransposeA, kTransposeB,
                                                         false, kIsScaled, TilePredicate>;
    constexpr size_t kSharedBytes =
        kStageCount * sizeof(typename Accumulators::template Stage<kTransposeB>);
    if (kSharedBytes > kDefaultSharedBytes) allow_shared_memory(kernel, kSharedBytes);
    kernel<<<grid, Accumulators::kThreads, kSharedBytes, stream>>>(operands, split_k.get_params(),
                                                                   tile_predicate, epilogue);
  };
  // Only the most common call, C = A B, has kernels without the scaling, to limit the compile time.
  if (!shape.transpose_a && !shape.transpose_b && epilogue.is_identity()) {
    launch_kernel.template operator()<false, false, false>();
  } else {
    dispatch_transposes(shape, launch_kernel);
  }
  reduce_split_k(split_k, c, workspace, stream, combine, tile_predicate);
}

}  // namespace ladder::gemm
