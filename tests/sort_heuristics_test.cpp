// needs: kernels/sort

#include <gtest/gtest.h>

#include "kernels/sort/heuristics.h"

namespace ladder::sort {
namespace {

constexpr int kSmCount = 132;

TEST(SortHeuristics, SelectsTheSmallestTileThatHoldsAllKeys) {
  const std::pair<int, TileShape> cases[] = {{1, kSmallTile},     {2048, kSmallTile},
                                             {2049, kMediumTile}, {5120, kMediumTile},
                                             {5121, kLargeTile},  {8192, kLargeTile}};
  for (const auto& [key_count, expected_tile] : cases) {
    const GpuConfig config = select_gpu_config(key_count, kSmCount);
    EXPECT_EQ(config.tile, expected_tile) << key_count;
    EXPECT_EQ(config.tile_count, 1) << key_count;
  }
}

TEST(SortHeuristics, SelectsSmallTilesUntilLargeTilesOccupyHalfOfTheSms) {
  EXPECT_EQ(select_gpu_config(8193, kSmCount).tile_count, 5);
  EXPECT_EQ(select_gpu_config(65L * 8192, kSmCount).tile, kSmallTile);
  EXPECT_EQ(select_gpu_config(65L * 8192 + 1, kSmCount).tile, kLargeTile);
  EXPECT_EQ(select_gpu_config(8193, /*sm_count=*/1).tile, kLargeTile);
}

TEST(SortHeuristics, Selects64BitCountsBeforePaddedCountsOverflow30Bits) {
  EXPECT_FALSE(select_gpu_config((1 << 30) - 8193, kSmCount).has_64_bit_counts);
  EXPECT_TRUE(select_gpu_config((1 << 30) - 8192, kSmCount).has_64_bit_counts);
  EXPECT_EQ(select_gpu_config(int64_t{1} << 33, kSmCount).tile_count, 1 << 20);
}

TEST(SortHeuristics, LargeInputsNeedOneMsdAndTwoLsdPasses) {
  const int digit_bits = select_msd_digit_bits(1 << 24);
  EXPECT_EQ(select_lsd_pass_count(1 << (24 - digit_bits), 32 - digit_bits), 2);
}

TEST(SortHeuristics, LsdPassesFitTheHistograms) {
  for (int64_t key_count = 1; key_count <= kMaxLsdKeyCount; key_count *= 2) {
    for (int key_bits = 1; key_bits <= 32; ++key_bits) {
      const int pass_count = select_lsd_pass_count(key_count, key_bits);
      EXPECT_LE(pass_count, kMaxLsdPassCount);
      EXPECT_GE(pass_count * kMaxLsdDigitBits, key_bits);
    }
  }
}

}  // namespace
}  // namespace ladder::sort
