// needs: sm_90a

#include "kernels/gemm/split_plan.cuh"

#include "kernels/cuda/resources.cuh"
#include "kernels/gemm/hopper_kernel.cuh"
#include "kernels/gemm/simt_kernel.cuh"
#include "kernels/gemm/split_operands.cuh"

namespace ladder::gemm {
namespace {

// The fallback's tiles are small, so that a single band occupies every SM.
using FallbackAccumulators = Accumulators64;

// Without kIsScaled, `combine` and `c` are ignored.
template <int kWidth, bool kIsScaled>
struct SplitConsumer {
  static constexpr int kTileN = kWidth, kPartCount = 2, kSumCount = kTileN / 2;
  static constexpr int kHigh = 0, kLow = 1;
  FallbackTilesPredicate scales;
  LinearCombination combine;
  Matrix<float> c;

  // Tensor cores truncate as they accumulate, so they sum the main product over only one stage, and
  // those sums are added outside with rounding. The corrections are 2^11 times smaller, and so is
  // their truncation error: they accumulate in the tensor cores over all of k.
  __device__ void compute_tile(TmaPipeline<kTileN, kPartCount>& pipeline, Epilogue& epilogue,
                               const WorkTile& tile) const {
    float totals[kSumCount] = {}, stage_sums[kSumCount] = {}, corrections[kSumCount] = {};
    for (int k_tile = 0; k_tile < tile.k_tile_count; ++k_tile) {
      const auto& stage = pipeline.wait_for_stage();
      hopper::fence_wgmma();
      stage.template issue_products<__half>(stage_sums, kHigh, kHigh, false);
      stage.template issue_products<__half>(corrections, kHigh, kLow, k_tile > 0);
      stage.template issue_products<__half>(corrections, kLow, kHigh, true);
      hopper::commit_wgmma_group();
      hopper::wait_wgmma_group<0>();  // meanwhile, the other warpgroup keeps the tensor cores busy
      pipeline.release_stage();
      hopper::fence_operand_registers(stage_sums);
#pragma unroll
      for (int i = 0; i < kSumCount; ++i) totals[i] += stage_sums[i];
    }
    hopper::fence_operand_registers(corrections);
    // The fallback kernel needs the old values of its tiles of C.
    if (kIsScaled && scales.contains_element(tile.offset.row, tile.offset.col)) return;

    const int lane = threadIdx.x % kWarpSize;
#pragma unroll
    for (int i = 0; i < kSumCount; ++i) {
      const int row = tile.offset.row + lane / 4 + i / 2 % 2 * 8;
      const int col = tile.offset.col + i / 4 * 8 + lane % 4 * 2 + i % 2;
      totals[i] = ldexpf(
          totals[i] + corrections[i] / kLowPartScale,
          -scales.row_scales.get_scale_exponent(row) - scales.col_scales.get_scale_exponent(col));
      if constexpr (kIsScaled)
        totals[i] =
            combine(totals[i], c.get_element_pointer(row, col), row < c.rows && col < c.cols);
    }
    epilogue.store_subtiles<kTileN / kSubtileCols>(totals, tile.output_offset);
  }

  __device__ void finish_stores(Epilogue&) const {}
};

template <int kWidth, bool kIsScaled>
constexpr auto kLaunchSplitGemm =
    launch_hopper_gemm<SplitConsumer<kWidth, kIsScaled>, FallbackTilesPredicate, LinearCombination,
                       Matrix<float>>;

}  // namespace

SplitPlan::SplitPlan(const Shape& shape)
    : shape_(shape),
      config_(select_hopper_config(shape, get_sm_count(), 3, {128, 64})),
      a_high_(shape.m, shape.k, layout_),
      a_low_(shape.m, shape.k, layout_),
      b_high_(shape.k, shape.n, layout_),
      b_low_(shape.k, shape.n, layout_),
      scale_word_count_(LineScales::get_word_count(shape.m) + LineScales::get_word_count(shape.n)),
      scale_words_(layout_.add_array<uint32_t>(scale_word_count_)),
      split_k_(shape.m, shape.n, shape.k, config_.split_k.partition_count,
               kClusterSize * kHopperTileM, layout_),
      fallback_split_k_(shape.m, shape.n, shape.k,
                        make_simt_config(shape, get_sm_count(), FallbackAccumulators::kTileM)
                            .split_k.partition_count,
                        FallbackAccumulators::kTileM, layout_) {}

FallbackTilesPredicate SplitPlan::get_scales(void* workspace) const {
  uint32_t* words = scale_words_.get(workspace);
  return {LineScales::make_scales(words, shape_.m),
          LineScales::make_scales(words + LineScales::get_word_count(shape_.m), shape_.n)};
}

void SplitPlan::launch(const Arguments& arguments, void* workspace, cudaStream_t stream) const {
  const Operands<float> operands = make_operands(shape_, arguments);
  const FallbackTilesPredicate scales = get_scales(workspace);
  const Matrix<__half> a[] = {a_high_.get(workspace), a_low_.get(workspace)};
  const Matrix<__half> b[] = {b_high_.get(workspace), b_low_.get(workspace)};
  CUDA_CHECK(cudaMemsetAsync(scale_words_.get(workspace), 0, scale_word_count_ * sizeof(uint32_t),
                             stream));
  dispatch_transposes(shape_, [&]<bool kTransposeA, bool kTransposeB>() {
    launch_split_passes(
        SplitOperand<!kTransposeA, kTransposeA>{operands.a, a[0], a[1], scales.row_scales},
        SplitOperand<kTransposeB, kTransposeB>{operands.b, b[0], b[1], scales.col_scales}, stream);
  });

  const LinearCombination combine{arguments.alpha, arguments.beta};
  const bool is_scaled = !split_k_.get_epilogue(combine).is_identity();
  const auto launch_gemm =
      config_.tile_n == 128
          ? (is_scaled ? kLaunchSplitGemm<128, true> : kLaunchSplitGemm<128, false>)
          : (is_scaled ? kLaunchSplitGemm<64, true> : kLaunchSplitGemm<64, false>);
  launch_gemm(make_operand_maps(a, b), operands.c, split_k_, workspace, stream, scales, combine,
              operands.c);
  reduce_split_k(split_k_, operands.c, workspace, stream, combine,
                 TensorCoreTilesPredicate{scales});

  // Only the device knows which tiles need the fallback, so its kernel is always launched. Usually
  // all of its blocks return at once.
  launch_simt_gemm<FallbackAccumulators>(shape_, arguments, fallback_split_k_, workspace, stream,
                                         scales);
}

std::string SplitPlan::get_code_path(void* workspace) const {
  const auto get_split_fraction = [](const LineScales& scales, int line_count) {
    return 1 - double(copy_to_host(scales.fallback_list, 1)[0]) / ceil_div(line_count, kBandLines);
  };
  const auto [row_scales, col_scales] = get_scales(workspace);
  const double split_fraction =
      get_split_fraction(row_scales, shape_.m) * get_split_fraction(col_scales, shape_.n);
  if (split_fraction == 1) return "tensor-core path";
  return format_text(
      "fp32 path for %.3g%% of the tiles: Inf, NaN or too wide a range in a row of A or a column "
      "of B",
      100 * (1 - split_fraction));
}

}  // namespace ladder::gemm
