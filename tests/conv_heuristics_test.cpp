// needs: kernels/conv

#include <gtest/gtest.h>

#include "kernels/conv/heuristics.h"

namespace ladder::conv {
namespace {

constexpr int kH100SmCount = 132;

// A square input with the default padding.
Shape make_layer(int batch, int channels, int side, int filters, int kernel_size, int stride = 1) {
  return make_shape({batch, channels, side, side, filters, kernel_size, stride, kernel_size / 2});
}

// The expected algorithms are the fastest in results/h100/conv.csv and docs/conv.md.

TEST(ConvAlgorithm, SelectsRegisterTilingForImages) {
  for (const int side : {256, 512, 1024, 2048, 4096}) {
    for (const int stride : {1, 2, 3}) {
      for (const int filters : {1, 3}) {
        const Shape shape = make_layer(1, 3, side, filters, 3, stride);
        EXPECT_EQ(select_algorithm(shape, kH100SmCount, true), Algorithm::kRegister) << side;
        EXPECT_EQ(select_algorithm(shape, kH100SmCount, false), Algorithm::kRegister) << side;
      }
    }
  }
  EXPECT_EQ(select_algorithm(make_layer(1, 1, 4096, 1, 5), kH100SmCount, true),
            Algorithm::kRegister);
}

TEST(ConvAlgorithm, SelectsAGemmForDeepLayersAndLongStrides) {
  for (const Shape& shape :
       {make_layer(32, 64, 56, 64, 3), make_layer(32, 256, 14, 256, 3),
        make_layer(32, 3, 224, 64, 7, 2), make_layer(32, 256, 56, 64, 1),
        make_layer(16, 128, 28, 128, 3), make_layer(32, 512, 7, 512, 3),
        make_layer(1, 512, 7, 512, 3), make_layer(8, 256, 64, 256, 3),
        make_shape({7, 96, 57, 55, 200, 1, 1, 0}), make_shape({3, 100, 75, 77, 150, 3, 2, 1}),
        make_shape({1, 3, 1024, 1024, 8, 16, 16, 8})}) {
    SCOPED_TRACE(
        format_text("batch %d, channels %d, height %d", shape.batch, shape.channels, shape.height));
    EXPECT_EQ(select_algorithm(shape, kH100SmCount, true), Algorithm::kSplit);
    EXPECT_EQ(select_algorithm(shape, kH100SmCount, false), Algorithm::kImplicitGemm);
  }
}

TEST(ConvAlgorithm, AvoidsTheTensorCoresForShortReductions) {
  EXPECT_EQ(select_algorithm(make_layer(4096, 8, 2, 256, 1), kH100SmCount, true),
            Algorithm::kImplicitGemm);
}

TEST(ConvAlgorithm, AvoidsTheTensorCoresIfWindowOffsetsExceed32Bits) {
  EXPECT_EQ(select_algorithm(make_layer(1, 128, 4096, 128, 3), kH100SmCount, true),
            Algorithm::kSplit);
  EXPECT_EQ(select_algorithm(make_layer(1, 129, 4096, 128, 3), kH100SmCount, true),
            Algorithm::kImplicitGemm);
}

TEST(ConvRegisterConfig, VectorizesOnlyIfEveryRowIsAligned) {
  const auto get_tile_columns = [](const Shape& shape, bool is_aligned) {
    return select_register_config(shape, is_aligned).tile_columns;
  };
  EXPECT_EQ(get_tile_columns(make_layer(1, 3, 64, 3, 3), true), 4);
  EXPECT_EQ(get_tile_columns(make_layer(1, 3, 64, 3, 3), false), 1);
  EXPECT_EQ(get_tile_columns(make_layer(1, 3, 65, 3, 3), true), 1);
  EXPECT_EQ(get_tile_columns(make_layer(1, 3, 64, 3, 3, 2), true), 1);
  EXPECT_EQ(get_tile_columns(make_shape({1, 3, 64, 64, 3, 3, 1, 3}), true), 1);
}

TEST(ConvRegisterConfig, UnrollsListedGeometriesWhoseWeightsFitInSharedMemory) {
  EXPECT_FALSE(select_register_config(make_layer(1, 3, 64, 4, 5, 3), true).is_unrolled);
  const RegisterConfig largest = select_register_config(make_layer(1, 341, 64, 4, 3), true);
  EXPECT_TRUE(largest.is_unrolled);
  EXPECT_EQ(largest.shared_bytes, sizeof(float) * 341 * 4 * 9);
  EXPECT_FALSE(select_register_config(make_layer(1, 342, 64, 4, 3), true).is_unrolled);
}

TEST(ConvRegisterConfig, BalancesFilterGroupsAndNarrowsTheBlockToTheRow) {
  const RegisterConfig config = select_register_config(make_layer(1, 3, 56, 5, 3), true);
  EXPECT_EQ(config.tile_filters, 3);
  EXPECT_EQ(config.block_width, 16);
  EXPECT_EQ(config.block_height, 8);
  EXPECT_EQ(select_register_config(make_layer(1, 3, 1, 1, 1), true).block_width, 1);
}

TEST(ConvGemmConfig, SplitsKOnlyIfThereAreTooFewTiles) {
  for (const auto select_config : {select_implicit_gemm_config, select_split_config}) {
    const GemmConfig large = select_config(make_layer(32, 64, 56, 64, 3), kH100SmCount);
    EXPECT_EQ(large.tile.filters, 64);
    EXPECT_EQ(large.split_k.partition_count, 1);
    EXPECT_GT(select_config(make_layer(1, 512, 7, 512, 3), kH100SmCount).split_k.partition_count,
              1);
  }
}

}  // namespace
}  // namespace ladder::conv
