// Tensor cores through WMMA, with fp16 operands.
//
// Builds on:  gpu_pipelined
// Bottleneck: The float32 units themselves: nearly every instruction is already a multiply-add.
// Change:     A warp multiplies 16x16 fragments in one call, on the tensor cores. The operands must
//             be 16-bit, so this is a different problem, and its times are ranked separately.
// Threads:    A block of 4 warps computes a 128x128 tile of C. A warp holds 4x4 accumulator
//             fragments, distributed over its lanes in a layout that WMMA does not specify.
// Memory:     Float32 accumulators in registers; stages of fp16 tiles in shared memory, as before.
//             Rows that are not a multiple of 16 bytes are first copied with padding.
// needs: sm_70

#include <mma.h>

#include "gemm/common/plan_solver.h"
#include "gemm/common/sixteen_bit.cuh"
#include "kernels/gemm/mainloop.cuh"
#include "kernels/gemm/padding.cuh"

using namespace gemm;
using namespace ladder::gemm;
namespace wmma = nvcuda::wmma;

constexpr int kTileSize = 128, kTileK = 32, kThreads = 128;
constexpr int kFragmentSize = 16;
constexpr int kWarpFragments = 4;  // along each side of a warp's tile
constexpr int kPadding = 8;        // puts adjacent rows in different banks

using Accumulator =
    wmma::fragment<wmma::accumulator, kFragmentSize, kFragmentSize, kFragmentSize, float>;
template <class Use>
using Fragment =
    wmma::fragment<Use, kFragmentSize, kFragmentSize, kFragmentSize, __half, wmma::row_major>;

struct alignas(32) Stage {
  __half a[kTileSize][kTileK + kPadding], b[kTileK][kTileSize + kPadding];
};

__device__ void multiply_stage(const Stage& stage, TileOffset warp_tile,
                               Accumulator (&sums)[kWarpFragments][kWarpFragments]) {
#pragma unroll
  for (int k = 0; k < kTileK; k += kFragmentSize) {
    Fragment<wmma::matrix_a> a[kWarpFragments];
    Fragment<wmma::matrix_b> b[kWarpFragments];
#pragma unroll
    for (int i = 0; i < kWarpFragments; ++i) {
      wmma::load_matrix_sync(a[i], &stage.a[warp_tile.row + i * kFragmentSize][k],
                             kTileK + kPadding);
      wmma::load_matrix_sync(b[i], &stage.b[k][warp_tile.col + i * kFragmentSize],
                             kTileSize + kPadding);
    }
#pragma unroll
    for (int i = 0; i < kWarpFragments; ++i) {
#pragma unroll
      for (int j = 0; j < kWarpFragments; ++j) wmma::mma_sync(sums[i][j], a[i], b[j], sums[i][j]);
    }
  }
}

// WMMA stores only complete, aligned fragments, so they pass through shared memory.
__device__ void store_fragment(const Accumulator& sums, float* scratch, const Matrix<float>& c,
                               int first_row, int first_col) {
  wmma::store_matrix_sync(scratch, sums, kFragmentSize, wmma::mem_row_major);
  __syncwarp();
  for (int i = threadIdx.x % ladder::kWarpSize; i < kFragmentSize * kFragmentSize;
       i += ladder::kWarpSize) {
    const int row = first_row + i / kFragmentSize, col = first_col + i % kFragmentSize;
    if (row < c.rows && col < c.cols) *c.get_element_pointer(row, col) = scratch[i];
  }
  __syncwarp();
}

__global__ void __launch_bounds__(kThreads, 2) gemm_kernel(Operands<__half> operands) {
  using LoaderA =
      PredicatedTileLoader<__half, kTileSize, kTileK, kThreads, 16, KDirection::kAlongRow>;
  using LoaderB =
      PredicatedTileLoader<__half, kTileK, kTileSize, kThreads, 16, KDirection::kAlongColumn>;
  extern __shared__ Stage stages[];
  __shared__ __align__(
      32) float scratch[kThreads / ladder::kWarpSize][kFragmentSize * kFragmentSize];
  const int warp = threadIdx.x / ladder::kWarpSize;
  const TileOffset tile = ThreadblockSwizzle<kTileSize, kTileSize>(operands.c)[blockIdx.x];
  const TileOffset warp_tile{warp / 2 * kWarpFragments * kFragmentSize,
                             warp % 2 * kWarpFragments * kFragmentSize};

  Accumulator sums[kWarpFragments][kWarpFragments];
#pragma unroll
  for (int index = 0; index < kWarpFragments * kWarpFragments; ++index)
    wmma::fill_fragment(sums[index / kWarpFragments][index % kWarpFragments], 0.0f);
  run_mainloop(stages, ladder::ceil_div(operands.a.cols, kTileK), LoaderA(operands.a, tile.row),
               LoaderB(operands.b, tile.col),
               [&](const Stage& stage) { multiply_stage(stage, warp_tile, sums); });
#pragma unroll
  for (int index = 0; index < kWarpFragments * kWarpFragments; ++index) {
    const int i = index / kWarpFragments, j = index % kWarpFragments;
    store_fragment(sums[i][j], scratch[warp], operands.c,
                   tile.row + warp_tile.row + i * kFragmentSize,
                   tile.col + warp_tile.col + j * kFragmentSize);
  }
}

class WmmaPlan {
 public:
  explicit WmmaPlan(const Shape& shape) : padding_(shape, layout_) {
    ladder::allow_shared_memory(gemm_kernel, kStageCount * sizeof(Stage));
  }

  size_t get_workspace_bytes() const { return layout_.get_total_bytes(); }

  void launch(const TypedArguments<__half>& arguments, void* workspace, cudaStream_t stream) const {
    const Operands<__half> operands = padding_.pad_operands(arguments, workspace, stream);
    const int tile_count = TileGrid<kTileSize, kTileSize>(operands.c).size();
    gemm_kernel<<<tile_count, kThreads, kStageCount * sizeof(Stage), stream>>>(operands);
  }

 private:
  ladder::WorkspaceLayout layout_;
  OperandPadding<__half> padding_;
};

auto make_solver(const Float16Job& job) { return make_gemm_solver<WmmaPlan>(job); }

int main(int argc, char** argv) {
  return ladder::on_gpu(make_solver).with_hard_cases().run(argc, argv);
}
