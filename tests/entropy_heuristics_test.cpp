// needs: kernels/entropy

#include <gtest/gtest.h>

#include "kernels/entropy/heuristics.h"

namespace ladder::entropy {
namespace {

constexpr int64_t kH100SmCount = 132;
constexpr size_t kGiB = size_t{1} << 30;

TEST(EntropyHeuristics, StripsFillAnIntegerNumberOfWaves) {
  constexpr int64_t kResidentThreadCount = kH100SmCount * 512;
  EXPECT_EQ(select_strip_height(2000, 500, kResidentThreadCount, 1), 15);  // 67,000 threads
  EXPECT_EQ(select_strip_height(2000, 500, kResidentThreadCount, 4), 16);
  EXPECT_EQ(select_strip_height(16384, 4096, kResidentThreadCount, 1), 125);  // 8 waves
  EXPECT_EQ(select_strip_height(1, 1, kResidentThreadCount, 1), 1);
  EXPECT_EQ(select_strip_height(3, kMaxExtent / 4, kResidentThreadCount, 1), 3);
}

TEST(EntropyHeuristics, SharedMemoryHoldsUpTo511Symbols) {
  EXPECT_TRUE(fits_in_shared_memory(511));
  EXPECT_FALSE(fits_in_shared_memory(512));
}

TEST(EntropyHeuristics, SharedHistogramsHaveAThreadForEachRun) {
  for (const TaskShape shape : {TaskShape{1, 1, 256}, {2000, 2000, 256}, {3, kMaxExtent, 16}}) {
    const SlidingGrid grid = select_sliding_grid(shape, 9, 6 * kH100SmCount, 0);
    const int64_t run_count = ceil_div(shape.height, grid.run_height) * shape.width;
    EXPECT_EQ(grid.block_count, ceil_div(run_count, kSlidingBlockThreads));
  }
}

TEST(EntropyHeuristics, GlobalHistogramsRespectTheMemoryLimits) {
  const auto get_block_count = [](size_t free_bytes) {
    return select_sliding_grid({2000, 100'000, 65536}, 9, 8 * kH100SmCount, free_bytes).block_count;
  };
  EXPECT_EQ(get_block_count(80 * kGiB), 127);  // 1 GiB
  EXPECT_EQ(get_block_count(kGiB), 31);        // a quarter of the free memory
  EXPECT_EQ(get_block_count(0), 1);
}

TEST(EntropyHeuristics, TheCpuSlidesAlongTheColumnsOfANarrowImage) {
  EXPECT_TRUE(select_sliding_tiling({1000, 35, 256}, 9, 4).is_transposed);
  EXPECT_FALSE(select_sliding_tiling({1000, 36, 256}, 9, 4).is_transposed);
  EXPECT_FALSE(select_sliding_tiling({10, 35, 256}, 9, 4).is_transposed);
}

TEST(EntropyHeuristics, CpuTilesAreBoundedAndSmallImagesAreSerial) {
  const SlidingTiling large = select_sliding_tiling({kMaxExtent, kMaxExtent, 256}, 255, 4);
  EXPECT_EQ(large.line_count, 32);
  EXPECT_EQ(large.line_length, 4096);
  EXPECT_EQ(large.thread_count, 4);
  const SlidingTiling small = select_sliding_tiling({8, 40, 256}, 9, 4);
  EXPECT_EQ(small.line_count, 1);
  EXPECT_EQ(small.line_length, 40);
  EXPECT_EQ(small.thread_count, 1);
}

}  // namespace
}  // namespace ladder::entropy
