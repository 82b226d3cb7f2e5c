// cuBLAS in true float32, with TF32 off: the peer of the float32 versions.
//
// Builds on:  nothing
// Change:     One library call, with the fastest of the algorithms that the library suggests.
// Threads:    The library's choice.
// Memory:     The library's choice, with a 64 MiB workspace.
// needs: cublas

#include "gemm/common/cublas.cuh"

using namespace gemm;

int main(int argc, char** argv) {
  return ladder::on_gpu<Job, Cublas<Job, CUDA_R_32F>>().with_hard_cases().run(argc, argv);
}
