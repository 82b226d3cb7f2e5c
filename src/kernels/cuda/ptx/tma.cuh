// Hopper's tensor memory accelerator (TMA): one thread copies a box of a matrix between global and
// shared memory. kernels/cuda/tensor_map.cuh describes the matrix to it.
#pragma once

#include <cuda.h>

#include "kernels/cuda/ptx/mbarrier.cuh"

namespace ladder::hopper {

// Makes this thread's writes to shared memory visible to the TMA.
__device__ inline void fence_async_proxy() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

__device__ inline void prefetch_tensor_map(const CUtensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map));
}

// Loads the box at (row, col), and counts its bytes on `barrier`. Out-of-bounds elements are zeros.
__device__ inline void load_tma(void* destination, const CUtensorMap& map, int row, int col,
                                Mbarrier& barrier) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%2, %3}], [%4];" ::"r"(get_shared_address(destination)),
      "l"(&map), "r"(col), "r"(row), "r"(get_shared_address(&barrier))
      : "memory");
}

// The same load, delivered to both blocks of a cluster of two.
__device__ inline void load_tma_multicast(void* destination, const CUtensorMap& map, int row,
                                          int col, Mbarrier& barrier) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
      ".multicast::cluster [%0], [%1, {%2, %3}], [%4], %5;" ::"r"(get_shared_address(destination)),
      "l"(&map), "r"(col), "r"(row), "r"(get_shared_address(&barrier)), "h"(uint16_t{0b11})
      : "memory");
}

// Stores the box at (row, col). Out-of-bounds elements are not written.
__device__ inline void store_tma(const CUtensorMap& map, int row, int col, const void* source) {
  asm volatile(
      "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];\n"
      "cp.async.bulk.commit_group;" ::"l"(&map),
      "r"(col), "r"(row), "r"(get_shared_address(source))
      : "memory");
}

// Waits until at most kMaxPending of this thread's stores are still reading shared memory.
template <int kMaxPending>
__device__ void wait_tma_stores() {
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(kMaxPending) : "memory");
}

}  // namespace ladder::hopper
