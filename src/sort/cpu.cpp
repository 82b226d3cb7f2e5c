// std::sort.
//
// Builds on:  nothing
// Change:     The standard library's introsort. It sorts in place, so the keys are copied to the
//             output before each run, untimed.
// Threads:    One.
// Memory:     Only the output array.

#include <algorithm>

#include "sort/common/problem.h"

using namespace sort;

class StdSort : public ladder::Solver {
 public:
  explicit StdSort(const Job& job) : job_(job) {}
  void rewind() override { std::copy_n(job_.in, job_.n, job_.out); }
  void launch() override { std::sort(job_.out, job_.out + job_.n); }

 private:
  Job job_;
};

int main(int argc, char** argv) { return ladder::on_cpu<Job, StdSort>().run(argc, argv); }
