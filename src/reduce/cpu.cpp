// A running sum.
//
// Builds on:  nothing
// Change:     The sequential definition. A running float32 sum loses precision as it grows: try
//             50000000 --pattern ones.
// Threads:    One, and each addition depends on the previous one.
// Memory:     The input, read once.

#include "reduce/common/problem.h"

using namespace reduce;

void compute_sum(const Job& job) {
  float sum = 0;
  for (int64_t i = 0; i < job.n; ++i) sum += job.in[i];
  *job.out = sum;
}

int main(int argc, char** argv) { return ladder::on_cpu(compute_sum).run(argc, argv); }
