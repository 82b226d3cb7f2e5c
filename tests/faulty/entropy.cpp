// Injects the fault that --fault selects. The harness must detect each of them.
// needs: entropy/common

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "entropy/common/problem.h"
#include "entropy/common/reference.h"

using namespace entropy;

void compute_with_fault(const Job& job) {
  const std::string& fault = job.settings.at("fault");
  const int64_t rows = job.rows, cols = job.cols, pixel_count = rows * cols;
  static std::vector<float> first_result;
  static int call_count = 0;
  if (++call_count > 1 && fault == "first-call-only") return;
  if (call_count > 1 && fault == "cached") {
    std::copy(first_result.begin(), first_result.end(), job.out);
    return;
  }

  if (fault == "declines-one-row" && rows == 1)
    throw ladder::UnsupportedCaseError("rows must be at least 2");
  if (fault == "allocation") first_result.resize(first_result.max_size());
  if (fault == "allocation-in-thread") {
#pragma omp parallel
    first_result.reserve(first_result.max_size());
  }

  const int64_t unwritten_index = fault == "unwritten-edge"       ? pixel_count - 1
                                  : fault == "unwritten-interior" ? pixel_count / 2 + cols / 3
                                  : fault == "one-past-tile" && cols > 1024 ? 1024
                                                                            : -1;
  const bool is_transposed = fault == "transposed" || (fault == "square-only" && rows != cols);
#pragma omp parallel for
  for (int64_t i = 0; i < pixel_count; ++i) {
    if (i == unwritten_index) continue;
    job.out[i] = float(is_transposed ? compute_reference(job.in, cols, rows, i / rows, i % rows)
                                     : compute_reference(job.in, rows, cols, i / cols, i % cols));
  }
  if (fault == "nan" || (fault == "calibration-only" && rows == 512))
    job.out[pixel_count / 2] = NAN;
  if (fault == "imprecise") job.out[pixel_count / 2] += 1e-5f;
  if (fault == "negative-zero") job.out[0] = -job.out[0];
  if (fault == "flat-only" && job.settings.at("pattern") == "flat") job.out[0] = 4;
  if (fault == "modifies-input") std::swap(job.upload_to[8], job.upload_to[16]);
  if (fault == "writes-before") job.out[-2] = 0;
  if (fault == "writes-past") job.out[pixel_count + 3] = 0;
  if (fault == "cached") first_result.assign(job.out, job.out + pixel_count);
}

int main(int argc, char** argv) {
  const auto fault = ladder::choice(
      "fault", "the fault to inject",
      {"none", "nan", "imprecise", "negative-zero", "unwritten-edge", "unwritten-interior",
       "transposed", "first-call-only", "cached", "calibration-only", "square-only",
       "one-past-tile", "flat-only", "modifies-input", "writes-before", "writes-past", "allocation",
       "allocation-in-thread", "declines-one-row"});
  return ladder::on_cpu(compute_with_fault).with(fault).run(argc, argv);
}
