// A version of each family that calls libladder.so, so that the harness verifies and times the C
// interface exactly as it does the tuned versions. scripts/benchmark_library.py runs it.
//
// Usage: library_version FAMILY cpu|gpu [the family's arguments]
// needs: conv/common entropy/common gemm/common image/common sort/common
#include <cstdio>
#include <map>

#include "conv/common/problem.h"
#include "entropy/common/problem.h"
#include "gemm/common/problem.h"
#include "harness/gpu.cuh"
#include "image/common/problem.h"
#include "ladder/ladder.h"
#include "sort/common/problem.h"

namespace {

ladder_status call_library(ladder_handle handle, const gemm::Job& job) {
  return ladder_sgemm(handle, 0, 0, job.m, job.n, job.k, 1, job.a, job.k, job.b, job.n, 0, job.c,
                      job.n);
}

ladder_status call_library(ladder_handle handle, const conv::Job& job) {
  const ladder_conv_shape shape{job.shape.batch,  job.shape.channels, job.shape.height,
                                job.shape.width,  job.shape.filters,  job.shape.kernel,
                                job.shape.stride, job.shape.pad};
  return ladder_conv2d(handle, &shape, job.in, job.weights, job.out);
}

ladder_status call_library(ladder_handle handle, const sort::Job& job) {
  return ladder_sort_keys(handle, LADDER_UINT32, job.in, job.out, job.n);
}

ladder_status call_library(ladder_handle handle, const entropy::Job& job) {
  return ladder_compute_local_entropy(handle, job.in, 4, job.rows, job.cols, entropy::kSide,
                                      job.out);
}

ladder_status call_library(ladder_handle handle, const image::Job& job) {
  return ladder_compute_local_entropy(handle, job.in, job.bits <= 8 ? 8 : 16, job.rows, job.cols,
                                      job.window.side, job.out);
}

void check_status(ladder_status status) {
  if (status != LADDER_SUCCESS) throw std::runtime_error(ladder_get_last_error());
}

template <class Job>
class LibrarySolver : public ladder::Solver {
 public:
  LibrarySolver(Job job, int device_index) : job_(std::move(job)) {
    check_status(ladder_create_handle(&handle_, device_index));
  }
  ~LibrarySolver() override { ladder_destroy_handle(handle_); }
  void launch() override { check_status(call_library(handle_, job_)); }

 private:
  Job job_;
  ladder_handle handle_ = nullptr;
};

template <class Job>
ladder::Version make_library_version([[maybe_unused]] bool is_gpu) {
  const auto bind_device = [](int device_index) {
    return [=](const Job& job) { return std::make_unique<LibrarySolver<Job>>(job, device_index); };
  };
#ifdef LADDER_HAS_CUDA
  if (is_gpu) return ladder::make_version<Job>(ladder::kGpu, bind_device(0));
#endif
  return ladder::make_version<Job>(ladder::kCpu, bind_device(LADDER_DEVICE_CPU)).with_threads();
}

}  // namespace

int main(int argc, char** argv) try {
  const std::map<std::string, ladder::Version (*)(bool)> factories = {
      {"conv", make_library_version<conv::Job>},
      {"entropy", make_library_version<entropy::Job>},
      {"gemm", make_library_version<gemm::Job>},
      {"image", make_library_version<image::Job>},
      {"sort", make_library_version<sort::Job>}};
  const auto make_version = factories.at(argc > 2 ? argv[1] : "");
  return make_version(std::string_view(argv[2]) == "gpu").run(argc - 2, argv + 2);
} catch (const std::exception&) {
  std::fputs("usage: library_version FAMILY cpu|gpu [the family's arguments]\n", stderr);
  return 2;
}
