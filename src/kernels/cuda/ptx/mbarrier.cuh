// Hopper's barriers: mbarrier objects in shared memory, and the barrier of a thread block cluster.
#pragma once

#include <cstdint>

namespace ladder::hopper {

__device__ inline uint32_t get_shared_address(const void* pointer) {
  return __cvta_generic_to_shared(pointer);
}

// A barrier for all blocks of the cluster. It orders no memory accesses other than the
// initialization of mbarriers.
__device__ inline void synchronize_cluster() {
  asm volatile(
      "fence.mbarrier_init.release.cluster;\n"
      "barrier.cluster.arrive.relaxed;\n"
      "barrier.cluster.wait;" ::
          : "memory");
}

// A phase completes when all arrivals have occurred and all expected bytes have been written.
struct Mbarrier {
  uint64_t state;

  __device__ void set_arrival_count(int arrival_count) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(get_shared_address(this)),
                 "r"(arrival_count));
  }

  __device__ void arrive_locally() {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(get_shared_address(this))
                 : "memory");
  }

  __device__ void arrive_and_expect(int bytes) {
    asm volatile(
        "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(get_shared_address(this)),
        "r"(bytes)
        : "memory");
  }

  // Arrives at the mbarrier with this address in block `block_rank` of the cluster.
  __device__ void arrive_in_block(int block_rank) {
    asm volatile(
        "{ .reg .b32 remote;\n"
        "mapa.shared::cluster.u32 remote, %0, %1;\n"
        "mbarrier.arrive.shared::cluster.b64 _, [remote]; }" ::"r"(get_shared_address(this)),
        "r"(block_rank)
        : "memory");
  }

  // Waits until the phase with this parity has completed.
  __device__ void wait_for_phase(int parity) {
    asm volatile(
        "{ .reg .pred is_complete;\n"
        "retry: mbarrier.try_wait.parity.shared::cta.b64 is_complete, [%0], %1;\n"
        "@!is_complete bra retry; }" ::"r"(get_shared_address(this)),
        "r"(parity)
        : "memory");
  }
};

}  // namespace ladder::hopper
