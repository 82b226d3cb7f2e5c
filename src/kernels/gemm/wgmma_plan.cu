// needs: sm_90a

#include "kernels/gemm/wgmma_plan.cuh"

#include "kernels/gemm/hopper_kernel.cuh"

namespace ladder::gemm {
namespace {

template <int kWidth>
struct Bfloat16Consumer {
  static constexpr int kTileN = kWidth, kPartCount = 1;
  // The tensor cores are idle during an epilogue. So as many subtiles as fit in the free registers
  // are deferred, and stored one at a time during the next tile's mainloop.
  static constexpr int kSubtileCount = kTileN / kSubtileCols,
                       kDeferredCount = std::min(kSubtileCount, 4);
  static constexpr int kImmediateCount = kSubtileCount - kDeferredCount;
  static constexpr int kKTilesPerDeferredStore = 4;

  float deferred_accumulators[kDeferredCount * kAccumulatorsPerSubtile];
  TileOffset deferred_offset;
  int next_deferred_index = kDeferredCount;

  __device__ void compute_tile(TmaPipeline<kTileN, kPartCount>& pipeline, Epilogue& epilogue,
                               const WorkTile& tile) {
    float sums[kTileN / 2] =
        {};  // without an initializer, CUDA 12 serializes the wgmma instructions
    for (int k_tile = 0; k_tile < tile.k_tile_count; ++k_tile) {
      const auto& stage = pipeline.wait_for_stage();
      hopper::fence_wgmma();
      stage.template issue_products<__nv_bfloat16>(sums, 0, 0, k_tile > 0);
      hopper::commit_wgmma_group();
      hopper::wait_wgmma_group<1>();  // the previous group; this one keeps the tensor cores busy
      if (k_tile > 0) pipeline.release_stage();
      if (k_tile % kKTilesPerDeferredStore == kKTilesPerDeferredStore - 1)
        store_deferred_subtile(epilogue);
    }
    finish_stores(epilogue);
    hopper::wait_wgmma_group<0>();
    hopper::fence_operand_registers(sums);
    pipeline.release_stage();

    epilogue.store_subtiles<kImmediateCount>(sums, tile.output_offset);
#pragma unroll
    for (int i = 0; i < kDeferredCount * kAccumulatorsPerSubtile; ++i)
      deferred_accumulators[i] = sums[kImmediateCount * kAccumulatorsPerSubtile + i];
    deferred_offset = {tile.output_offset.row,
                       tile.output_offset.col + kImmediateCount * kSubtileCols};
    next_deferred_index = 0;
  }

  __device__ void store_deferred_subtile(Epilogue& epilogue) {
    if (next_deferred_index == kDeferredCount) return;
#pragma unroll
    for (int i = 0; i < kDeferredCount; ++i) {
      const TileOffset offset{deferred_offset.row, deferred_offset.col + i * kSubtileCols};
      if (i == next_deferred_index)
        epilogue.store_subtile(deferred_accumulators + i * kAccumulatorsPerSubtile, offset);
    }
    ++next_deferred_index;
  }

  __device__ void finish_stores(Epilogue& epilogue) {
    while (next_deferred_index < kDeferredCount) store_deferred_subtile(epilogue);
  }
};

}  // namespace

WgmmaPlan::WgmmaPlan(const Shape& shape)
    : config_(select_hopper_config(shape, get_sm_count(), 1, {256, 192, 128, 64})),
      padding_(shape, layout_),
      split_k_(shape.m, shape.n, shape.k, config_.split_k.partition_count,
               kClusterSize * kHopperTileM, layout_) {}

void WgmmaPlan::launch(const TypedArguments<__nv_bfloat16>& arguments, void* workspace,
                       cudaStream_t stream) const {
  const auto [a, b, c] = padding_.pad_operands(arguments, workspace, stream);
  const auto launch_gemm = config_.tile_n == 256   ? launch_hopper_gemm<Bfloat16Consumer<256>>
                           : config_.tile_n == 192 ? launch_hopper_gemm<Bfloat16Consumer<192>>
                           : config_.tile_n == 128 ? launch_hopper_gemm<Bfloat16Consumer<128>>
                                                   : launch_hopper_gemm<Bfloat16Consumer<64>>;
  launch_gemm(make_operand_maps({a}, {b}), c, split_k_, workspace, stream);
  reduce_split_k(split_k_, c, workspace, stream);
}

}  // namespace ladder::gemm
