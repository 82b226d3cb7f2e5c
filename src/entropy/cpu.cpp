// The sequential baseline: a histogram for each window, and a call to log2 for each level.
//
// Builds on:  nothing
// Change:     A direct implementation of the definition.
// Threads:    One, which visits the elements row by row.
// Memory:     The input and output arrays, and 16 counters on the stack.

#include <algorithm>
#include <cmath>

#include "entropy/common/problem.h"

using namespace entropy;

float compute_window_entropy(const uint8_t* in, int rows, int cols, int row, int col) {
  const int top = std::max(row - kRadius, 0), bottom = std::min(row + kRadius, rows - 1);
  const int left = std::max(col - kRadius, 0), right = std::min(col + kRadius, cols - 1);
  const int n = (bottom - top + 1) * (right - left + 1);

  int counts[kLevels] = {};
  for (int y = top; y <= bottom; ++y) {
    for (int x = left; x <= right; ++x) ++counts[in[int64_t{y} * cols + x]];
  }
  float sum = 0;
  for (const int count : counts) {
    if (count > 0) sum += float(count) * std::log2(float(n) / float(count));
  }
  return sum / float(n);
}

void compute_entropy(const Job& job) {
  for (int row = 0; row < job.rows; ++row) {
    for (int col = 0; col < job.cols; ++col) {
      job.out[int64_t{row} * job.cols + col] =
          compute_window_entropy(job.in, job.rows, job.cols, row, col);
    }
  }
}

int main(int argc, char** argv) { return ladder::on_cpu(compute_entropy).run(argc, argv); }
