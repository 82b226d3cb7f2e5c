// needs: kernels/gemm

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "kernels/gemm/heuristics.h"
#include "kernels/gemm/split_k_workspace.h"

namespace ladder::gemm {
namespace {

constexpr int kH100SmCount = 132;

TEST(GemmHeuristics, LargeProductsGetWideTilesAndNoSplitK) {
  const Shape shape{4096, 4096, 4096};
  const KernelConfig simt = select_simt_config(shape, kH100SmCount);
  const KernelConfig hopper = select_hopper_config(shape, kH100SmCount, 1, {256, 192, 128, 64});
  EXPECT_EQ(simt.tile_n, 128);
  EXPECT_EQ(simt.split_k.partition_count, 1);
  EXPECT_EQ(hopper.tile_n, 256);
  EXPECT_EQ(hopper.split_k.partition_count, 1);
}

TEST(GemmHeuristics, ASmallOutputGetsSmallTilesOrSplitK) {
  EXPECT_EQ(select_simt_config({128, 128, 32}, kH100SmCount).tile_n, 32);
  EXPECT_GT(select_simt_config({64, 64, 65536}, kH100SmCount).split_k.partition_count, 32);
}

TEST(GemmHeuristics, TensorCoresAreUsedOnlyWhereTheyGain) {
  const auto uses_tensor_cores = [](const Shape& shape, SplitPolicy policy) {
    return get_simt_reason(shape, kH100SmCount, policy).empty();
  };
  EXPECT_TRUE(uses_tensor_cores({1024, 1024, 1024}, SplitPolicy::kIfFaster));
  EXPECT_FALSE(uses_tensor_cores({100, 100, 100}, SplitPolicy::kIfFaster));
  EXPECT_FALSE(uses_tensor_cores({4, 3000, 3000}, SplitPolicy::kIfFaster));
  EXPECT_TRUE(uses_tensor_cores({1, 1, 32}, SplitPolicy::kAlways));
  EXPECT_FALSE(uses_tensor_cores({4096, 4096, 31}, SplitPolicy::kAlways));
}

TEST(GemmHeuristics, TheSkinnyKernelFollowsTheLayoutOfTheWideOperand) {
  EXPECT_FALSE(select_skinny_config({1, 4096, 4096}, kH100SmCount).is_k_contiguous);
  EXPECT_TRUE(select_skinny_config({1, 4096, 4096, false, true}, kH100SmCount).is_k_contiguous);
  EXPECT_TRUE(select_skinny_config({4096, 1, 4096}, kH100SmCount).is_k_contiguous);
  EXPECT_FALSE(select_skinny_config({4096, 1, 4096, true, false}, kH100SmCount).is_k_contiguous);
}

TEST(GemmHeuristics, SplitKCoversKWithNoEmptyPartitionAndABoundedWorkspace) {
  std::mt19937 random(1);
  const auto draw_extent = [&] {
    return int(std::pow(kMaxExtent, std::generate_canonical<double, 32>(random)));
  };
  for (int trial = 0; trial < 2000; ++trial) {
    const Shape shape{draw_extent(), draw_extent(), draw_extent()};
    const int sm_count = 1 + int(random() % 200);
    const KernelConfig config = select_simt_config(shape, sm_count);
    WorkspaceLayout layout;
    const SplitKParams params =
        SplitKWorkspace(shape.m, shape.n, shape.k, config.split_k.partition_count, config.tile_n,
                        layout)
            .get_params();
    ASSERT_EQ(params.partition_size % kPartitionAlignment, 0);
    ASSERT_LT(int64_t{params.partition_count - 1} * params.partition_size, shape.k);
    ASSERT_GE(int64_t{params.partition_count} * params.partition_size, shape.k);
    ASSERT_LE(layout.get_total_bytes(),
              8 * sizeof(float) * sm_count * config.tile_n * config.tile_n);
  }
}

}  // namespace
}  // namespace ladder::gemm
