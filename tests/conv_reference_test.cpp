// needs: conv/common

#include <gtest/gtest.h>

#include <cmath>
#include <utility>
#include <vector>

#include "conv/common/reference.h"

namespace {

using ladder::InputKind;

// Convolving ones with a 3x3 filter of ones gives the number of in-bounds elements of each window.
class ConvVerification : public testing::Test {
 protected:
  static constexpr int kHeight = 40, kWidth = 50, kElementCount = 2 * kHeight * kWidth;

  ConvVerification() {
    for (int i = 0; i < kElementCount; ++i) {
      const int row_count = i / kWidth % kHeight % (kHeight - 1) ? 3 : 2;
      const int column_count = i % kWidth % (kWidth - 1) ? 3 : 2;
      output_.push_back(float(row_count * column_count));
    }
  }

  std::string get_error_message(InputKind kind, double max_product_count) {
    const auto shape = ladder::conv::make_shape({.batch = 2,
                                                 .channels = 1,
                                                 .height = kHeight,
                                                 .width = kWidth,
                                                 .filters = 1,
                                                 .kernel_size = 3,
                                                 .stride = 1,
                                                 .padding = 1});
    return conv::verify_convolution(shape, {ones_.data(), ones_.data(), output_.data()}, 1, kind,
                                    max_product_count)
        .error_message;
  }

  std::vector<float> ones_ = std::vector<float>(kElementCount, 1), output_;
};

TEST_F(ConvVerification, RequiresExactIntegersAndToleratesRoundingOfOtherData) {
  EXPECT_EQ(get_error_message(InputKind::kRegenerated, INFINITY), "");
  float& element = output_[(kHeight + 7) * kWidth + 9];
  element = std::nextafter(9.0f, 10.0f);
  EXPECT_EQ(get_error_message(InputKind::kFromFiles, INFINITY), "");
  EXPECT_EQ(get_error_message(InputKind::kRegenerated, INFINITY),
            "image 1, filter 0, row 7, column 9 is 9.00000095 but should be 9");
  element = 9.001f;
  EXPECT_NE(get_error_message(InputKind::kFromFiles, INFINITY), "");
}

TEST_F(ConvVerification, SamplingDetectsWrongBorderElementsAndUnwrittenElements) {
  EXPECT_EQ(get_error_message(InputKind::kGenerated, 0), "");
  for (int i = 0; i < kElementCount; i += 37) {
    const float expected = std::exchange(output_[i], output_[i] < 9 ? 9 : NAN);
    EXPECT_NE(get_error_message(InputKind::kGenerated, 0), "") << i;
    output_[i] = expected;
  }
}

}  // namespace
