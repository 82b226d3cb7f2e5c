// A running sum of products.
//
// Builds on:  nothing
// Change:     The sequential definition. It needs no transfer, so it is fastest on short vectors.
// Threads:    One.
// Memory:     The two vectors, read once.

#include "dot/common/problem.h"

using namespace dot;

void compute_dot_product(const Job& job) {
  float sum = 0;
  for (int64_t i = 0; i < job.n; ++i) sum += job.a[i] * job.b[i];
  *job.out = sum;
}

int main(int argc, char** argv) { return ladder::on_cpu(compute_dot_product).run(argc, argv); }
