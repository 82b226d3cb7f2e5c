// cuBLAS with bf16 operands and float32 sums and output: the peer of gpu_wgmma.
//
// Builds on:  nothing
// Change:     One library call, with the fastest of the algorithms that the library suggests.
// Threads:    The library's choice.
// Memory:     The library's choice, with a 64 MiB workspace.
// needs: cublas

#include "gemm/common/cublas.cuh"
#include "gemm/common/sixteen_bit.cuh"

using namespace gemm;

int main(int argc, char** argv) {
  return ladder::on_gpu<Bfloat16Job, Cublas<Bfloat16Job, CUDA_R_16BF>>().with_hard_cases().run(
      argc, argv);
}
