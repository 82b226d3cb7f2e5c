#include <gtest/gtest.h>

#include "kernels/conv/shape.h"

namespace ladder::conv {
namespace {

constexpr ShapeParameters kValidParameters{.batch = 2,
                                           .channels = 3,
                                           .height = 11,
                                           .width = 20,
                                           .filters = 5,
                                           .kernel_size = 4,
                                           .stride = 3,
                                           .padding = 1};

std::string get_validation_error(const ShapeParameters& parameters) {
  try {
    make_shape(parameters);
  } catch (const InvalidArgumentError& error) {
    return error.what();
  }
  return {};
}

TEST(ConvShape, ComputesTheOutputSizeAndTheElementCounts) {
  const Shape shape = make_shape(kValidParameters);
  EXPECT_EQ(shape.out_height, 4);
  EXPECT_EQ(shape.out_width, 7);
  EXPECT_EQ(shape.get_input_count(), 2 * 3 * 11 * 20);
  EXPECT_EQ(shape.get_weight_count(), 5 * 3 * 4 * 4);
  EXPECT_EQ(shape.get_output_count(), 2 * 5 * 4 * 7);
}

TEST(ConvShape, NamesAnInvalidParameterAndItsValue) {
  const auto get_error_with = [](int64_t ShapeParameters::* member, int64_t value) {
    ShapeParameters parameters = kValidParameters;
    parameters.*member = value;
    return get_validation_error(parameters);
  };
  EXPECT_EQ(get_error_with(&ShapeParameters::batch, 0),
            "batch must be from 1 to 2000000000, got 0");
  EXPECT_EQ(get_error_with(&ShapeParameters::width, (int64_t{1} << 32) + 1),
            "width must be from 1 to 2000000000, got 4294967297");
  EXPECT_EQ(get_error_with(&ShapeParameters::stride, 32768),
            "stride must be from 1 to 32767, got 32768");
  EXPECT_EQ(get_error_with(&ShapeParameters::padding, -1),
            "padding must be from 0 to 32767, got -1");
  EXPECT_EQ(get_error_with(&ShapeParameters::kernel_size, 13), "");
  EXPECT_EQ(get_error_with(&ShapeParameters::kernel_size, 14),
            "kernel_size 14 is larger than the padded input, 13x22");
  EXPECT_EQ(get_error_with(&ShapeParameters::channels, 125'000'000), "");
  EXPECT_EQ(
      get_error_with(&ShapeParameters::channels, 125'000'001),
      "channels x kernel_size x kernel_size must be at most 2000000000, got 125000001 x 4 x 4");
}

TEST(ConvShape, RejectsArraysWhoseByteCountOverflows) {
  constexpr int64_t kLarge = kMaxExtent;
  EXPECT_TRUE(get_validation_error({kLarge, kLarge, kLarge, kLarge, 1, 1, 1, 0})
                  .starts_with("batch x channels"));
  EXPECT_TRUE(
      get_validation_error({1, kLarge, 1, 1, kLarge, 1, 1, 0}).starts_with("filters x channels"));
  EXPECT_TRUE(
      get_validation_error({kLarge, 1, 1, 1, kLarge, 1, 1, 0}).starts_with("batch x filters"));
}

}  // namespace
}  // namespace ladder::conv
