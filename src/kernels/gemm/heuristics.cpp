#include "kernels/gemm/heuristics.h"

#include <algorithm>

#include "kernels/support/rounding.h"

namespace ladder::gemm {
namespace {

double get_output_count(const Shape& shape) { return double(shape.m) * shape.n; }

template <class MakeConfig>
KernelConfig select_fastest_config(const std::vector<int>& tile_sizes, MakeConfig make_config) {
  std::vector<KernelConfig> configs(tile_sizes.size());
  std::ranges::transform(tile_sizes, configs.begin(), make_config);
  return std::ranges::min(configs, {},
                          [](const KernelConfig& config) { return config.split_k.microseconds; });
}

// Five launches, two passes over A and B, and the products.
double estimate_split_microseconds(const Shape& shape) {
  const double input_count = (double(shape.m) + shape.n) * shape.k;
  const double padded_output_count =
      double(round_up(shape.m, kClusterSize * kHopperTileM)) * double(round_up(shape.n, 64));
  return 13 + 4.5e-6 * input_count + (2e-6 + 8e-9 * shape.k) * padded_output_count;
}

}  // namespace

int get_partition_size(int k, int partition_count) {
  return int(round_up(ceil_div(k, partition_count), kPartitionAlignment));
}

SplitKConfig select_split_k(int64_t tile_count, int worker_count, int k, double output_count,
                            TileCostModel cost_model) {
  constexpr double kLaunchMicroseconds = 1.5, kMicrosecondsPerPartialSum = 3e-6;
  constexpr int kPrologueEpilogueCostInK = 32;
  constexpr int kMaxTilesPerWorker = 8;  // which bounds the workspace
  const auto estimate_config = [&](int partition_count) {
    const double partition_size = std::min(k, get_partition_size(k, partition_count));
    const auto wave_count = double(ceil_div(tile_count * partition_count, worker_count));
    const double product_microseconds =
        (partition_size + kPrologueEpilogueCostInK) *
        (cost_model.tile_microseconds * wave_count + cost_model.stall_microseconds);
    const double reduction_microseconds =
        kLaunchMicroseconds + kMicrosecondsPerPartialSum * partition_count * output_count;
    return SplitKConfig{partition_count,
                        product_microseconds + (partition_count > 1 ? reduction_microseconds : 0)};
  };
  SplitKConfig fastest = estimate_config(1);
  for (int count = 2; count <= kMaxTilesPerWorker * worker_count / tile_count; ++count) {
    const SplitKConfig config = estimate_config(count);
    if (config.microseconds < fastest.microseconds) fastest = config;
  }
  return fastest;
}

KernelConfig make_simt_config(const Shape& shape, int sm_count, int tile_size) {
  const TileCostModel cost_model = tile_size == 128  ? TileCostModel{0.082, 0.008}
                                   : tile_size == 64 ? TileCostModel{0.024, 0.011}
                                                     : TileCostModel{0.0087, 0.007};
  const int64_t tile_count = ceil_div(shape.m, tile_size) * ceil_div(shape.n, tile_size);
  return {tile_size,
          select_split_k(tile_count, sm_count, shape.k, get_output_count(shape), cost_model)};
}

KernelConfig select_simt_config(const Shape& shape, int sm_count) {
  return select_fastest_config(
      {128, 64, 32}, [&](int tile_size) { return make_simt_config(shape, sm_count, tile_size); });
}

bool is_skinny(const Shape& shape) { return std::min(shape.m, shape.n) <= kMaxSkinnyLines; }

SkinnyConfig select_skinny_config(const Shape& shape, int sm_count) {
  const bool is_b_wide = shape.m < shape.n;
  const bool is_k_contiguous = is_b_wide ? shape.transpose_b : !shape.transpose_a;
  const int k = shape.k, wide_line_count = std::max(shape.m, shape.n);

  // More threads share k as long as each keeps enough of it, or there are too few lines. A small
  // product takes one memory latency if each thread can issue all of its loads at once.
  const bool is_small = int64_t{k} * wide_line_count <= 1 << 20;
  const int min_k_per_thread = is_small || (is_k_contiguous && k < 512) ? kSkinnyUnrollFactor : 32;
  const int max_partition_count = is_k_contiguous || is_small ? 128 : 8;
  int partition_count = 1;
  const auto get_block_line_count = [&] {
    return kSkinnyThreads / partition_count * kSkinnyLinesPerThread;
  };
  while (partition_count < max_partition_count && partition_count * min_k_per_thread < k)
    partition_count *= 2;
  while (partition_count < kSkinnyThreads && get_block_line_count() / 2 >= wide_line_count)
    partition_count *= 2;

  const int block_count = int(ceil_div(wide_line_count, get_block_line_count()));
  // The memory bandwidth, and the part of the memory latency that other blocks do not hide.
  const TileCostModel cost_model{1.8e-4 * get_block_line_count(),
                                 0.1 / (partition_count * kSkinnyUnrollFactor)};
  return {is_b_wide, is_k_contiguous, partition_count, block_count,
          select_split_k(block_count, sm_count, k, get_output_count(shape), cost_model)};
}

KernelConfig select_hopper_config(const Shape& shape, int sm_count, int product_count,
                                  const std::vector<int>& tile_widths) {
  return select_fastest_config(tile_widths, [&](int tile_n) {
    constexpr int kOverheadInColumns = 48;
    const TileCostModel cost_model{3.5e-5 * (tile_n + kOverheadInColumns) * product_count, 0};
    const int64_t tile_count =
        ceil_div(shape.m, kClusterSize * kHopperTileM) * ceil_div(shape.n, tile_n);
    return KernelConfig{tile_n, select_split_k(tile_count, sm_count / kClusterSize, shape.k,
                                               get_output_count(shape), cost_model)};
  });
}

std::string get_simt_reason(const Shape& shape, int sm_count, SplitPolicy policy) {
  // Splitting the operands adds a few rounding errors, which is more than a short float32 sum has.
  constexpr int kMinSplitK = 32;
  if (shape.k < kMinSplitK) return "K is under 32";
  if (policy == SplitPolicy::kAlways) return {};
  const SplitKConfig simt = is_skinny(shape) ? select_skinny_config(shape, sm_count).split_k
                                             : select_simt_config(shape, sm_count).split_k;
  return simt.microseconds < estimate_split_microseconds(shape)
             ? "faster on a small or skinny product"
             : "";
}

}  // namespace ladder::gemm
