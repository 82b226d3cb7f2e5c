#include "image/common/reference.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "harness/comparison.h"

namespace image {
namespace {

constexpr double kTolerance = 5e-6;
constexpr int64_t kMaxPixelReads = 100'000'000, kSamplePixelReads = 10'000'000;

template <class Pixel>
struct Reference {
  double operator()(int64_t index) {
    const int64_t y = index / cols - window_size / 2, x = index % cols - window_size / 2;
    const auto for_each_count = [&](auto visit) {
      for (int64_t row = std::max<int64_t>(y, 0); row < std::min(y + window_size, rows); ++row) {
        for (int64_t col = std::max<int64_t>(x, 0); col < std::min(x + window_size, cols); ++col)
          visit(counts[input[row * cols + col]]);
      }
    };
    int n = 0;
    for_each_count([&](int& count) { ++count, ++n; });
    double sum = 0;
    for_each_count([&](int& count) {
      const int c = std::exchange(count, 0);
      sum += c * (log2_table[n] - log2_table[c]);
    });
    return sum / n;
  }

  const Pixel* input;
  int64_t rows, cols;
  int window_size;
  const std::vector<double>& log2_table;
  std::vector<int> counts = std::vector<int>(1 << 8 * sizeof(Pixel));
};

}  // namespace

template <class Pixel>
ladder::VerificationResult verify_entropy(const Pixel* input, const float* output, int64_t rows,
                                          int64_t cols, int window_size, uint64_t seed) {
  const int area = window_size * window_size;
  std::vector<double> log2_table(area + 1);
  for (int c = 1; c <= area; ++c) log2_table[c] = std::log2(c);
  // A sample includes the rows and columns whose windows are clipped, up to kMaxPixelReads.
  const int64_t max_compared_count = kMaxPixelReads / area;
  const int64_t margin = std::max<int64_t>(
      std::min<int64_t>(window_size / 2, max_compared_count / (2 * (rows + cols))), 1);
  const ladder::ComparisonIndices indices =
      rows * cols <= max_compared_count
          ? ladder::ComparisonIndices(rows, cols)
          : ladder::ComparisonIndices(rows, cols, margin, kSamplePixelReads / area, seed);
  return ladder::compare_bounded(indices, output, log2_table[area], kTolerance,
                                 Reference<Pixel>{input, rows, cols, window_size, log2_table});
}

template ladder::VerificationResult verify_entropy(const uint8_t*, const float*, int64_t, int64_t,
                                                   int, uint64_t);
template ladder::VerificationResult verify_entropy(const uint16_t*, const float*, int64_t, int64_t,
                                                   int, uint64_t);

}  // namespace image
