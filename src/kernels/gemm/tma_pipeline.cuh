// The circular buffer of stages between the producer and the consumers of hopper_kernel.cuh.
#pragma once

#include "kernels/cuda/ptx/wgmma.cuh"
#include "kernels/gemm/heuristics.h"
#include "kernels/gemm/hopper_epilogue.cuh"

namespace ladder::gemm {

constexpr int kConsumerWarpgroups = kHopperTileM / hopper::kWgmmaM;
constexpr int kConsumerWarps = kConsumerWarpgroups * hopper::kWarpgroupSize / kWarpSize;
constexpr int kBoxCols = hopper::kBoxRowBytes / sizeof(uint16_t);
constexpr int kStageK = kBoxCols;

// 64 values of k for one tile. A and B each consist of kPartCount matrices of 16-bit values: split
// float32 operands have a high and a low part.
template <int kTileN, int kPartCount>
struct alignas(1024) HopperStage {
  uint16_t a[kPartCount][kHopperTileM][kStageK];
  uint16_t b[kPartCount][kTileN / kBoxCols][kStageK][kBoxCols];

  // Starts to multiply the calling warpgroup's rows of one part of A by one part of B.
  template <class T>
  __device__ void issue_products(float (&sums)[kTileN / 2], int a_part, int b_part,
                                 bool accumulate) const {
    const int warpgroup = __shfl_sync(kAllLanes, threadIdx.x / hopper::kWarpgroupSize, 0);
    const uint64_t a_descriptor =
        hopper::make_matrix_descriptor(a[a_part][warpgroup * hopper::kWgmmaM]);
    const uint64_t b_descriptor = hopper::make_matrix_descriptor(b[b_part], sizeof b[0][0]);
#pragma unroll
    for (int k = 0; k < kStageK;
         k += hopper::kWgmmaK) {  // a descriptor's address is in units of 16 bytes
      hopper::issue_wgmma<T>(sums, a_descriptor + k * sizeof(T) / 16,
                             b_descriptor + k * hopper::kBoxRowBytes / 16, accumulate || k > 0);
    }
  }
};

template <int kPartCount>
struct OperandMaps {
  CUtensorMap a[kPartCount], b[kPartCount];
};

template <class T, int kPartCount>
OperandMaps<kPartCount> make_operand_maps(const Matrix<T> (&a)[kPartCount],
                                          const Matrix<T> (&b)[kPartCount]) {
  OperandMaps<kPartCount> maps;
  for (int part = 0; part < kPartCount; ++part) {
    maps.a[part] = make_tensor_map(a[part], kHopperTileM);
    maps.b[part] = make_tensor_map(b[part], kStageK / kClusterSize);
  }
  return maps;
}

// One thread's position in the buffer.
template <int kTileN, int kPartCount>
class TmaPipeline {
 public:
  using Stage = HopperStage<kTileN, kPartCount>;
  static constexpr int kStages = 192 * 1024 / sizeof(Stage);

  struct SharedStorage {
    Stage stages[kStages];
    EpilogueSubtile subtiles[kConsumerWarps][2];
    hopper::Mbarrier full_barriers[kStages], empty_barriers[kStages];
  };

  __device__ explicit TmaPipeline(SharedStorage& storage) : storage_(storage) {}

  // For the producer: waits until both blocks have released the next stage, and starts its loads.
  __device__ void produce_stage(const OperandMaps<kPartCount>& maps, TileOffset tile, int first_k) {
    Stage& stage = storage_.stages[next_stage_];
    hopper::Mbarrier& full_barrier = storage_.full_barriers[next_stage_];
    storage_.empty_barriers[next_stage_].wait_for_phase(parity_ ^ 1);
    full_barrier.arrive_and_expect(sizeof stage);
    const int k_offset = blockIdx.x % kClusterSize * (kStageK / kClusterSize);
    for (int part = 0; part < kPartCount; ++part) {
      hopper::load_tma(stage.a[part], maps.a[part], tile.row, first_k, full_barrier);
      for (int box = 0; box < kTileN / kBoxCols; ++box) {
        hopper::load_tma_multicast(stage.b[part][box][k_offset], maps.b[part], first_k + k_offset,
                                   tile.col + box * kBoxCols, full_barrier);
      }
    }
    advance_stage();
  }

  // For a consumer: waits until the next stage is full.
  __device__ const Stage& wait_for_stage() {
    const int stage_index = next_stage_;
    storage_.full_barriers[stage_index].wait_for_phase(parity_);
    advance_stage();
    return storage_.stages[stage_index];
  }

  // For a consumer: tells both producers that this warp has finished reading its oldest stage.
  __device__ void release_stage() {
    const int lane = threadIdx.x % kWarpSize;
    if (lane < kClusterSize) storage_.empty_barriers[oldest_stage_].arrive_in_block(lane);
    if (++oldest_stage_ == kStages) oldest_stage_ = 0;
  }

 private:
  __device__ void advance_stage() {
    if (++next_stage_ == kStages) next_stage_ = 0, parity_ ^= 1;
  }

  SharedStorage& storage_;
  int next_stage_ = 0, oldest_stage_ = 0, parity_ = 0;
};

}  // namespace ladder::gemm
