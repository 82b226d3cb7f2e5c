// The persistent, warp-specialized kernel that the Hopper plans share.
//
// One block stays on each SM and computes one tile after another. One of its threads, the producer,
// keeps the stages filled through the TMA. Two warpgroups, the consumers, each multiply 64 of the
// tile's 128 rows. A cluster is two blocks whose tiles are vertically adjacent in C. They need the
// same part of B, so each loads half of it and multicasts it to both.
#pragma once

#include <algorithm>

#include "kernels/gemm/split_k.cuh"
#include "kernels/gemm/tma_pipeline.cuh"

namespace ladder::gemm {

constexpr int kProducerThread = kConsumerWarps * kWarpSize;
constexpr int kHopperThreads = kProducerThread + hopper::kWarpgroupSize;

template <int kPartCount>
struct HopperParams {
  OperandMaps<kPartCount> maps;
  EpilogueParams epilogue;
  SplitKParams split_k;
};

// The work of one tile, for a block or for a warp's 16 rows of it.
struct WorkTile {
  TileOffset offset;         // in C
  TileOffset output_offset;  // in the epilogue's output, which differs from C if k is split
  int first_k, k_tile_count;
};

template <int kTileN>
using ClusterTiles = ThreadblockSwizzle<kClusterSize * kHopperTileM, kTileN>;

// A Consumer has the constants kTileN and kPartCount, is constructed from `consumer_arguments`, and
// has two functions: compute_tile(), and finish_stores(), which is called after the last tile.
template <class Consumer, class... ConsumerArguments>
__global__ void __cluster_dims__(kClusterSize, 1, 1) __launch_bounds__(kHopperThreads, 1)
    persistent_gemm_kernel(const __grid_constant__ HopperParams<Consumer::kPartCount> params,
                           ConsumerArguments... consumer_arguments) {
  using Pipeline = TmaPipeline<Consumer::kTileN, Consumer::kPartCount>;
  extern __shared__ __align__(1024) uint8_t hopper_shared_memory[];
  auto& storage = *reinterpret_cast<Pipeline::SharedStorage*>(hopper_shared_memory);
  if (threadIdx.x == kProducerThread) {
    for (const CUtensorMap& map : params.maps.a) hopper::prefetch_tensor_map(map);
    for (const CUtensorMap& map : params.maps.b) hopper::prefetch_tensor_map(map);
    if (params.epilogue.uses_tma) hopper::prefetch_tensor_map(params.epilogue.map);
  }
  if (threadIdx.x < Pipeline::kStages) {
    storage.full_barriers[threadIdx.x].set_arrival_count(1);
    storage.empty_barriers[threadIdx.x].set_arrival_count(kClusterSize * kConsumerWarps);
  }
  hopper::synchronize_cluster();
  synchronize_grid_dependency();

  Pipeline pipeline(storage);
  const ClusterTiles<Consumer::kTileN> tiles(params.epilogue.output);
  const auto for_each_tile = [&](int row_in_tile, auto process_tile) {
    const SplitKParams& split_k = params.split_k;
    for (int index = blockIdx.x / kClusterSize; index < tiles.size();
         index += gridDim.x / kClusterSize) {
      const TileOffset cluster_tile = tiles[index];
      const int row = cluster_tile.row + blockIdx.x % kClusterSize * kHopperTileM + row_in_tile;
      const int partition = cluster_tile.row / split_k.row_stride;
      process_tile(WorkTile{{row - partition * split_k.row_stride, cluster_tile.col},
                            {row, cluster_tile.col},
                            partition * split_k.partition_size,
                            split_k.partition_size / kStageK});
    }
  };
  const int warp = threadIdx.x / kWarpSize;
  if (warp >= kConsumerWarps) {
    hopper::decrease_register_limit<40>();
    if (threadIdx.x == kProducerThread) {
      for_each_tile(0, [&](const WorkTile& tile) {
        for (int k_tile = 0; k_tile < tile.k_tile_count; ++k_tile)
          pipeline.produce_stage(params.maps, tile.offset, tile.first_k + k_tile * kStageK);
      });
    }
  } else {
    hopper::increase_register_limit<232>();
    Epilogue epilogue(params.epilogue, storage.subtiles[warp]);
    Consumer consumer{consumer_arguments...};
    for_each_tile(warp * kSubtileRows,
                  [&](const WorkTile& tile) { consumer.compute_tile(pipeline, epilogue, tile); });
    consumer.finish_stores(epilogue);
    hopper::wait_tma_stores<0>();
  }
  hopper::synchronize_cluster();  // a block's mbarriers must outlive the other block's last arrival
}

// Launches the product, but not its split-K reduction.
template <class Consumer, class... ConsumerArguments>
void launch_hopper_gemm(const OperandMaps<Consumer::kPartCount>& maps, const Matrix<float>& c,
                        const SplitKWorkspace& split_k, void* workspace, cudaStream_t stream,
                        ConsumerArguments... consumer_arguments) {
  constexpr size_t kSharedBytes =
      sizeof(typename TmaPipeline<Consumer::kTileN, Consumer::kPartCount>::SharedStorage);
  const auto kernel = persistent_gemm_kernel<Consumer, ConsumerArguments...>;
  allow_shared_memory(kernel, kSharedBytes);

  const Matrix<float> output = split_k.get_output(c, workspace);
  const bool uses_tma = split_k.is_split() || c.is_vectorizable();
  const HopperParams<Consumer::kPartCount> params{
      maps,
      {uses_tma ? make_tensor_map(output, kSubtileRows) : CUtensorMap{}, output, uses_tma},
      split_k.get_params()};
  const int cluster_count =
      std::min(ClusterTiles<Consumer::kTileN>(output).size(), get_sm_count() / kClusterSize);
  launch_dependent_kernel(kernel, cluster_count * kClusterSize, kHopperThreads, kSharedBytes,
                          stream, params, consumer_arguments...);
}

}  // namespace ladder::gemm
