// The triple loop.
//
// Builds on:  nothing
// Change:     The definition. The inner loop runs along a row of B and of C, because traversing a
//             column of B would miss the cache at every step.
// Threads:    One.
// Memory:     The three arrays. All of B is read again for each row of C.

#include <algorithm>

#include "gemm/common/problem.h"

using namespace gemm;

void compute_gemm(const Job& job) {
  for (int64_t row = 0; row < job.m; ++row) {
    float* c = job.c + row * job.n;
    std::fill_n(c, job.n, 0.0f);
    for (int64_t i = 0; i < job.k; ++i) {
      const float a = job.a[row * job.k + i];
      for (int64_t col = 0; col < job.n; ++col) c[col] += a * job.b[i * job.n + col];
    }
  }
}

int main(int argc, char** argv) { return ladder::on_cpu(compute_gemm).run(argc, argv); }
