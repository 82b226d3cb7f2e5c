// Runs the fastest of the algorithms that cuBLAS suggests for a case.
#pragma once

#include <cublasLt.h>

#include <cmath>
#include <string>

#include "gemm/common/problem.h"
#include "harness/cublas_check.cuh"
#include "harness/sampling.h"
#include "harness/text.h"

namespace gemm {

struct CublasHandle : ladder::UniqueHandle<cublasLtHandle_t, cublasLtDestroy> {
  CublasHandle() { CUBLAS_CHECK(cublasLtCreate(&handle_)); }
};

// CUBLAS_COMPUTE_32F sums in float32 and does not round the operands to TF32.
struct CublasOperation : ladder::UniqueHandle<cublasLtMatmulDesc_t, cublasLtMatmulDescDestroy> {
  CublasOperation() {
    CUBLAS_CHECK(cublasLtMatmulDescCreate(&handle_, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  }
};

// cuBLAS is column-major, where a row-major matrix reads as its transpose. So it is asked for
// C' = B' A', which moves no data.
struct CublasLayout : ladder::UniqueHandle<cublasLtMatrixLayout_t, cublasLtMatrixLayoutDestroy> {
  CublasLayout(cudaDataType type, int rows, int cols) {
    CUBLAS_CHECK(cublasLtMatrixLayoutCreate(&handle_, type, cols, rows, cols));
  }
};

struct CublasPreference
    : ladder::UniqueHandle<cublasLtMatmulPreference_t, cublasLtMatmulPreferenceDestroy> {
  explicit CublasPreference(size_t workspace_bytes) {
    CUBLAS_CHECK(cublasLtMatmulPreferenceCreate(&handle_));
    CUBLAS_CHECK(cublasLtMatmulPreferenceSetAttribute(handle_,
                                                      CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                                      &workspace_bytes, sizeof workspace_bytes));
  }
};

template <class Job, cudaDataType kOperandType>
class Cublas : public ladder::Solver {
 public:
  explicit Cublas(const Job& job)
      : job_(job),
        a_(kOperandType, job.m, job.k),
        b_(kOperandType, job.k, job.n),
        c_(CUDA_R_32F, job.m, job.n) {
    const cublasStatus_t status = cublasLtMatmulAlgoGetHeuristic(
        handle_, operation_, b_, a_, c_, c_, CublasPreference(kWorkspaceBytes), kMaxCandidates,
        candidates_, &candidate_count_);
    if (status == CUBLAS_STATUS_NOT_SUPPORTED ||
        (status == CUBLAS_STATUS_SUCCESS && candidate_count_ == 0)) {
      throw ladder::UnsupportedCaseError("cuBLAS has no algorithm for this case on this GPU");
    }
    ladder::check_cublas(status, "cublasLtMatmulAlgoGetHeuristic");

    const std::unique_ptr<ladder::Device> gpu = ladder::open_current_gpu();
    double fastest_ms = INFINITY;
    for (int i = 0; i < candidate_count_; ++i) {
      const auto measure_ms = [&] { return gpu->measure_ms([&] { launch_candidate(i); }); };
      measure_ms();  // loads the kernel
      const double ms = ladder::sample_timing(measure_ms, kSearchSeconds).median;
      if (ms < fastest_ms) fastest_ms = ms, fastest_index_ = i;
    }
  }

  void launch() override { launch_candidate(fastest_index_); }
  std::string get_code_path() override {
    return ladder::format_text("fastest of %d algorithms", candidate_count_);
  }

 private:
  static constexpr size_t kWorkspaceBytes = 64 << 20;
  static constexpr int kMaxCandidates = 8;
  static constexpr double kSearchSeconds = 0.01;

  void launch_candidate(int index) const {
    const float one = 1, zero = 0;
    CUBLAS_CHECK(cublasLtMatmul(handle_, operation_, &one, job_.b, b_, job_.a, a_, &zero, job_.c,
                                c_, job_.c, c_, &candidates_[index].algo, workspace_.get(),
                                kWorkspaceBytes, nullptr));
  }

  Job job_;
  CublasHandle handle_;
  CublasOperation operation_;
  CublasLayout a_, b_, c_;
  ladder::DeviceArray<char> workspace_{kWorkspaceBytes};
  cublasLtMatmulHeuristicResult_t candidates_[kMaxCandidates];
  int candidate_count_ = 0, fastest_index_ = 0;
};

}  // namespace gemm
