// A program with its own CUDA runtime, kernel and exceptions, for linking with libladder. Without a
// GPU it prints the library's error and exits with status 77.
#include <ladder/ladder.h>

#include <cstdio>
#include <numeric>
#include <stdexcept>
#include <vector>

__global__ void fill_descending(int* keys) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  keys[index] = gridDim.x * blockDim.x - 1 - index;
}

static void check_status(ladder_status status) {
  if (status != LADDER_SUCCESS) throw std::runtime_error(ladder_get_last_error());
}

int main() try {
  constexpr int kBlockCount = 400, kBlockSize = 256, kKeyCount = kBlockCount * kBlockSize;
  ladder_handle handle = nullptr;
  check_status(ladder_create_handle(&handle, 0));
  int* keys = nullptr;
  cudaMalloc(&keys, kKeyCount * sizeof(int));
  fill_descending<<<kBlockCount, kBlockSize>>>(keys);

  // The library must neither report nor clear an error of the program's runtime.
  void* unused_memory = nullptr;
  cudaMalloc(&unused_memory, size_t{1} << 50);
  check_status(ladder_sort_keys(handle, LADDER_INT32, keys, keys, kKeyCount));
  const bool has_kept_error = cudaGetLastError() == cudaErrorMemoryAllocation;

  std::vector<int> actual(kKeyCount), expected(kKeyCount);
  std::iota(expected.begin(), expected.end(), 0);
  cudaMemcpy(actual.data(), keys, kKeyCount * sizeof(int), cudaMemcpyDeviceToHost);
  ladder_destroy_handle(handle);
  cudaFree(keys);
  return has_kept_error && actual == expected ? 0 : 1;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 77;
}
