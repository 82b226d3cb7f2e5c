// cuBLAS's dot product, after an upload from pinned memory: the peer of the GPU versions.
//
// Builds on:  nothing
// Change:     One library call.
// Threads:    Selected by the library.
// Memory:     The harness's pinned and device arrays, and its copies.
// needs: cublas

#include "dot/common/problem.h"
#include "harness/cublas_check.cuh"

using namespace dot;

struct CublasHandle : ladder::UniqueHandle<cublasHandle_t, cublasDestroy> {
  CublasHandle() {
    CUBLAS_CHECK(cublasCreate(&handle_));
    CUBLAS_CHECK(cublasSetPointerMode(handle_, CUBLAS_POINTER_MODE_DEVICE));
  }
};

class CublasDot : public ladder::Solver {
 public:
  explicit CublasDot(const Job& job) : job_(job) {}
  void launch() override {
    CUBLAS_CHECK(cublasSdot_64(handle_, job_.n, job_.a, 1, job_.b, 1, job_.out));
  }

 private:
  Job job_;
  CublasHandle handle_;
};

int main(int argc, char** argv) { return ladder::on_gpu<Job, CublasDot>().run(argc, argv); }
