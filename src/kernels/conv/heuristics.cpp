// needs: kernels/gemm

#include "kernels/conv/heuristics.h"

#include <algorithm>
#include <climits>
#include <span>
#include <vector>

namespace ladder::conv {
namespace {

GemmConfig select_gemm_config(const Shape& shape, int sm_count, std::span<const GemmTile> tiles) {
  std::vector<GemmConfig> configs;
  for (const GemmTile& tile : tiles) {
    const int64_t tile_count =
        ceil_div(shape.filters, tile.filters) * ceil_div(shape.get_pixel_count(), tile.pixels);
    configs.push_back({tile, tile_count,
                       gemm::select_split_k(tile_count, sm_count, shape.get_reduction_size(),
                                            double(shape.get_output_count()), tile.cost_model)});
  }
  return std::ranges::min(configs, {},
                          [](const GemmConfig& config) { return config.split_k.microseconds; });
}

// The larger of two limits: the multiply-adds, including those of out-of-bounds threads, and the
// latency of a thread's sequential loads. Like the GEMM cost models, it omits the memory traffic.
double estimate_register_microseconds(const Shape& shape, int sm_count) {
  constexpr double kUnrolledFmasPerMicrosecond = 140e3,
                   kGenericFmasPerMicrosecond = 70e3;  // of one SM
  constexpr double kLoadLatencyMicroseconds = 0.34;
  constexpr double kGenericTapsPerLoad = 3;  // the unroll factor of its inner loop

  const RegisterConfig config = select_register_config(shape, true);
  const int64_t block_count = shape.batch * ceil_div(shape.filters, config.tile_filters) *
                              ceil_div(shape.out_height, config.block_height * config.tile_rows) *
                              ceil_div(shape.out_width, config.block_width * config.tile_columns);
  const int64_t blocks_per_sm = ceil_div(block_count, sm_count);
  const double reduction_size = shape.get_reduction_size();
  const double fmas_per_block = reduction_size * kRegisterBlockThreads * config.tile_filters *
                                config.tile_rows * config.tile_columns;
  const double fmas_per_microsecond =
      config.is_unrolled ? kUnrolledFmasPerMicrosecond : kGenericFmasPerMicrosecond;
  const double load_count =
      config.is_unrolled ? shape.channels : reduction_size / kGenericTapsPerLoad;
  const auto wave_count = double(ceil_div(blocks_per_sm, kRegisterBlocksPerSm));
  return std::max(double(blocks_per_sm) * fmas_per_block / fmas_per_microsecond,
                  wave_count * load_count * kLoadLatencyMicroseconds);
}

}  // namespace

RegisterConfig select_register_config(const Shape& shape, bool is_aligned) {
  constexpr size_t kMaxSharedBytes = 48 << 10;
  constexpr int kMinThreadCount = 1 << 14;  // fewer threads leave SMs idle

  // The filters are divided evenly among the smallest number of groups.
  const auto tile_filters =
      int(ceil_div(shape.filters, ceil_div(shape.filters, kMaxThreadTileFilters)));
  const FilterGeometry geometry{shape.kernel, shape.stride};
  const size_t weight_bytes =
      sizeof(float) * shape.channels *
      round_up(int64_t{tile_filters} * shape.kernel * shape.kernel, kVectorWidth);

  RegisterConfig config{};
  config.tile_filters = tile_filters;
  config.is_unrolled =
      std::ranges::count(kUnrolledGeometries, geometry) > 0 && weight_bytes <= kMaxSharedBytes;
  if (config.is_unrolled) {
    // With a stride above 1, the inputs of one output column are already a wide access.
    const bool is_vectorized =
        is_aligned && shape.stride == 1 &&
        (shape.width | shape.out_width | (shape.pad - shape.kernel / 2)) % kVectorWidth == 0;
    config.tile_columns = is_vectorized ? kVectorWidth : 1;
    config.tile_rows = get_unrolled_tile_rows(geometry, tile_filters, config.tile_columns);
    config.shared_bytes = weight_bytes;
  } else {
    const int64_t tall_tile_count = shape.get_output_count() / (tile_filters * kGenericTallRows);
    config.tile_columns = 1;
    config.tile_rows = tall_tile_count < kMinThreadCount ? kGenericShortRows : kGenericTallRows;
  }

  // A block is one row of threads, unless half of them would cover an output row.
  config.block_width = kRegisterBlockThreads;
  while (config.block_width / 2 * config.tile_columns >= shape.out_width) config.block_width /= 2;
  config.block_height = kRegisterBlockThreads / config.block_width;
  return config;
}

GemmConfig select_implicit_gemm_config(const Shape& shape, int sm_count) {
  return select_gemm_config(shape, sm_count, kImplicitGemmTiles);
}

GemmConfig select_split_config(const Shape& shape, int sm_count) {
  return select_gemm_config(shape, sm_count, kSplitTiles);
}

bool has_32_bit_window_offsets(const Shape& shape) {
  return shape.in_at(0, shape.channels - 1, shape.kernel - 1, shape.kernel - 1) <= INT_MAX;
}

// kSplitTiles' cost models only rank those tiles: they underestimate the time by up to half. The
// tensor cores are therefore estimated from their measured speedup over the CUDA cores, which is
// about 2 from a reduction size of 96, and below 1 at 27.
Algorithm select_algorithm(const Shape& shape, int sm_count, bool is_hopper) {
  constexpr int kMinSplitReductionSize = 64;
  constexpr double kSplitSpeedup = 2;
  static_assert(kMinSplitReductionSize >= kMinTf32ReductionSize);

  const bool use_tensor_cores = is_hopper && shape.get_reduction_size() >= kMinSplitReductionSize &&
                                has_32_bit_window_offsets(shape);
  const double gemm_microseconds =
      select_implicit_gemm_config(shape, sm_count).split_k.microseconds /
      (use_tensor_cores ? kSplitSpeedup : 1);
  if (estimate_register_microseconds(shape, sm_count) <= gemm_microseconds)
    return Algorithm::kRegister;
  return use_tensor_cores ? Algorithm::kSplit : Algorithm::kImplicitGemm;
}

}  // namespace ladder::conv
