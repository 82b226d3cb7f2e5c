// A histogram for each window.
//
// Builds on:  nothing
// Change:     A direct implementation of the definition. Each pixel of the window is visited twice,
//             first to increment its bin and then to read and clear it, so the time does not depend
//             on the number of bins.
// Threads:    One.
// Memory:     One histogram, and a table of c log2 c.

#include <algorithm>
#include <utility>
#include <vector>

#include "image/common/problem.h"

using namespace image;

template <class Symbol>
void filter_image(const Task<Symbol>& task, const Window& window) {
  const Tables tables(window);
  std::vector<int> counts(task.symbols);
  for (int64_t row = 0; row < task.rows; ++row) {
    for (int64_t col = 0; col < task.cols; ++col) {
      const auto for_each_count = [&](auto visit) {
        const int64_t top = row - window.centre, left = col - window.centre;
        const int64_t bottom = std::min<int64_t>(top + window.side, task.rows),
                      right = std::min<int64_t>(left + window.side, task.cols);
        for (int64_t y = std::max<int64_t>(top, 0); y < bottom; ++y) {
          for (int64_t x = std::max<int64_t>(left, 0); x < right; ++x)
            visit(counts[task.in[y * task.cols + x]]);
        }
      };
      int n = 0;
      int64_t sum = 0;
      for_each_count([&](int& count) { ++count, ++n; });
      for_each_count([&](int& count) { sum += tables.totals[std::exchange(count, 0)]; });
      task.out[row * task.cols + col] = entropy_of(tables.totals.data(), n, sum);
    }
  }
}

void compute_entropy(const Job& job) {
  job.with_task([&](const auto& task) { filter_image(task, job.window); });
}

int main(int argc, char** argv) { return ladder::on_cpu(compute_entropy).run(argc, argv); }
