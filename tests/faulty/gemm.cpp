// Injects the fault that --fault selects. The harness must detect each of them.
// needs: gemm/common

#include <algorithm>
#include <cmath>
#include <string>

#include "gemm/common/problem.h"

using namespace gemm;

struct FaultyJob : Job {
  explicit FaultyJob(const ladder::Context& context)
      : Job(context), fault(context.settings.at("fault")) {}
  std::string fault;
};

void multiply_with_fault(const FaultyJob& job) {
  const bool is_half_precision = job.fault == "half-precision";
  const int64_t fault_index = int64_t{job.m / 2} * job.n + job.n / 3;
  const int64_t a_leading_dimension = job.fault == "n-as-row-stride" ? job.n : job.k;
  const float poison = job.c[fault_index];
  for (int64_t row = 0; row < job.m; ++row) {
    float* c = job.c + row * job.n;
    std::fill_n(c, job.n, 0.0f);
    for (int64_t i = 0; i < job.k; ++i) {
      const float exact = job.a[(row * a_leading_dimension + i) % (int64_t{job.m} * job.k)],
                  a = is_half_precision ? float(Float16(exact)) : exact;
      std::transform(c, c + job.n, job.b + i * job.n, c,
                     [=](float sum, float b) { return sum + a * b; });
    }
  }
  if (job.fault == "dropped-term")
    job.c[fault_index] -= job.a[fault_index / job.n * job.k] * job.b[fault_index % job.n];
  if (job.fault == "swapped") std::swap(job.c[fault_index], job.c[fault_index + 1]);
  if (job.fault == "unwritten") job.c[fault_index] = poison;
  if (job.fault == "infinite") job.c[fault_index] = INFINITY;
}

int main(int argc, char** argv) {
  const auto fault = ladder::choice("fault", "the fault to inject",
                                    {"none", "half-precision", "dropped-term", "swapped",
                                     "unwritten", "infinite", "n-as-row-stride"});
  return ladder::on_cpu(multiply_with_fault).with(fault).run(argc, argv);
}
