#include "entropy/common/reference.h"

#include <array>
#include <cmath>

#include "entropy/common/problem.h"
#include "harness/comparison.h"

namespace entropy {
namespace {

constexpr int64_t kMaxFullComparisonCount = 20'000'000;
constexpr int64_t kSampleSize = 1'000'000;

// terms[n][c] = -p log2 p, where p = c / n
const auto kReferenceTerms = [] {
  std::array<std::array<double, kMaxCount + 1>, kMaxCount + 1> terms{};
  for (int n = 1; n <= kMaxCount; ++n) {
    for (int c = 1; c < n; ++c) terms[n][c] = -double(c) / n * std::log2(double(c) / n);
  }
  return terms;
}();

}  // namespace

double compute_reference(const uint8_t* input, int64_t rows, int64_t cols, int64_t row,
                         int64_t col) {
  int counts[kLevels] = {}, n = 0;
  for (int64_t y = row - kRadius; y <= row + kRadius; ++y) {
    for (int64_t x = col - kRadius; x <= col + kRadius; ++x) {
      if (y < 0 || y >= rows || x < 0 || x >= cols) continue;
      ++counts[input[y * cols + x]];
      ++n;
    }
  }
  double entropy = 0;
  for (const int count : counts) entropy += kReferenceTerms[n][count];
  return entropy;
}

ladder::VerificationResult verify_entropy(const uint8_t* input, const float* output, int64_t rows,
                                          int64_t cols, uint64_t seed) {
  const ladder::ComparisonIndices indices =
      rows * cols <= kMaxFullComparisonCount
          ? ladder::ComparisonIndices(rows, cols)
          : ladder::ComparisonIndices(rows, cols, kRadius, kSampleSize, seed);
  return ladder::compare_bounded(indices, output, std::log2(kLevels), kTolerance, [=](int64_t i) {
    return compute_reference(input, rows, cols, i / cols, i % cols);
  });
}

}  // namespace entropy
