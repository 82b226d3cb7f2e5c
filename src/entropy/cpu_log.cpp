// The sequential version with a table of logarithms.
//
// Builds on:  cpu
// Bottleneck: Up to 16 calls to log2 for each element, behind a branch that is hard to predict.
// Change:     log2(n/c) is log2 n - log2 c, and both n and c are integers up to 25, so a table
//             holds every logarithm. An empty level then adds 0 without a branch.
// Threads:    One, which visits the elements row by row.
// Memory:     As cpu, plus a table of 26 floats that stays in the L1 cache.

#include <algorithm>

#include "entropy/common/log_table.h"
#include "entropy/common/problem.h"

using namespace entropy;

const LogTable log2_table = make_log2_table();

float compute_window_entropy(const uint8_t* in, int rows, int cols, int row, int col) {
  const int top = std::max(row - kRadius, 0), bottom = std::min(row + kRadius, rows - 1);
  const int left = std::max(col - kRadius, 0), right = std::min(col + kRadius, cols - 1);
  const int n = (bottom - top + 1) * (right - left + 1);

  int counts[kLevels] = {};
  for (int y = top; y <= bottom; ++y) {
    for (int x = left; x <= right; ++x) ++counts[in[int64_t{y} * cols + x]];
  }
  float sum = 0;
  for (const int count : counts) sum += float(count) * (log2_table[n] - log2_table[count]);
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
