// needs: entropy/common gemm/common

#include <gtest/gtest.h>

#include <cmath>
#include <utility>
#include <vector>

#include "entropy/common/reference.h"
#include "gemm/common/reference.h"
#include "harness/random.h"

namespace {

TEST(EntropyReference, GivesTheKnownAnswers) {
  const uint8_t small[] = {12, 15, 2, 4, 4, 5, 2, 4, 14, 4, 5, 12};
  EXPECT_NEAR(entropy::compute_reference(small, 3, 4, 0, 0), 2.50326, 5e-6);
  EXPECT_NEAR(entropy::compute_reference(small, 3, 4, 0, 1), 2.41830, 5e-6);
  uint8_t formula[6 * 7];
  for (int i = 0; i < 6 * 7; ++i) formula[i] = (i % 7 * (i % 7) + 3 * (i / 7)) % 16;
  EXPECT_NEAR(entropy::compute_reference(formula, 6, 7, 0, 0), 2.72548, 5e-6);
  EXPECT_NEAR(entropy::compute_reference(formula, 6, 7, 2, 3), 3.62347, 5e-6);
  EXPECT_NEAR(entropy::compute_reference(formula, 6, 7, 5, 6), 3.16993, 5e-6);
}

TEST(EntropyCheck, AWindowOfOneLevelMustBeExactlyZero) {
  const uint8_t level = 9;
  const auto is_accepted = [&](float value) {
    return entropy::verify_entropy(&level, &value, 1, 1, 0).error_message.empty();
  };
  EXPECT_TRUE(is_accepted(0.0f));
  EXPECT_FALSE(is_accepted(-0.0f));
  EXPECT_FALSE(is_accepted(1e-7f));
}

TEST(GemmCheck, FreivaldsFindsAnyOneWrongElement) {
  constexpr int64_t m = 7, n = 9, k = 5;
  const ladder::Random random(2, 0);
  std::vector<float> a(m * k), b(k * n), c(m * n);
  for (size_t i = 0; i < a.size(); ++i) a[i] = float(random.get_integer(9, i) - 4);
  for (size_t i = 0; i < b.size(); ++i) b[i] = float(random.get_integer(9, 100 + i) - 4);
  const gemm::Product<float> product{m, n, k, a.data(), b.data(), c.data()};
  for (int64_t i = 0; i < m * n; ++i) c[i] = float(product.compute_reference(i / n, i % n).value);
  ASSERT_EQ(product.verify_exact(1).error_message, "");
  for (int64_t i = 0; i < m * n; ++i) {
    for (const float deviation : {1.0f, 0.25f, NAN}) {
      const float correct = std::exchange(c[i], c[i] + deviation);
      const std::string location =
          "row " + std::to_string(i / n) + ", column " + std::to_string(i % n);
      EXPECT_EQ(product.verify_exact(1).error_message.rfind(location, 0), 0u) << location;
      c[i] = correct;
    }
  }
}

TEST(GemmCheck, NanPassesOnlyWhereTheReferenceHasIt) {
  const auto is_accepted = [](float a, float b, float c) {
    return gemm::Product<float>{1, 1, 1, &a, &b, &c}
        .verify_rounded(1, ladder::InputKind::kFromFiles)
        .error_message.empty();
  };
  EXPECT_TRUE(is_accepted(INFINITY, 0, NAN));
  EXPECT_TRUE(is_accepted(1e30f, -1e30f, -INFINITY));
  EXPECT_FALSE(is_accepted(INFINITY, 1, NAN));
  EXPECT_FALSE(is_accepted(INFINITY, 1, -INFINITY));
  EXPECT_FALSE(is_accepted(NAN, 1, 0));
  EXPECT_FALSE(is_accepted(2, 3, NAN));
}

TEST(Operands, Float16PreservesRepresentableValuesAndRoundsTiesToEven) {
  for (uint16_t bits = 0; bits < 0x7bff; ++bits) {
    const float value = io::convert_from_half(bits), next = io::convert_from_half(bits + 1);
    ASSERT_EQ(float(gemm::Float16(-value)), -value);
    ASSERT_EQ(float(gemm::Float16((value + next) / 2)), bits % 2 ? next : value);
  }
  EXPECT_EQ(float(gemm::Float16(65519)), 65504);
  EXPECT_EQ(float(gemm::Float16(65520)), INFINITY);
  EXPECT_TRUE(std::isnan(float(gemm::Float16(NAN))));
}

TEST(Operands, Bfloat16RoundsTiesToEven) {
  EXPECT_EQ(float(gemm::Bfloat16(257)), 256);
  EXPECT_EQ(float(gemm::Bfloat16(259)), 260);
  EXPECT_EQ(float(gemm::Bfloat16(-257.5f)), -258);
  EXPECT_TRUE(std::isnan(float(gemm::Bfloat16(NAN))));
}

}  // namespace
