// A bitonic sorting network, with its short strides in shared memory.
//
// Builds on:  gpu_merge
// Bottleneck: Warps diverge, and even 1024 keys take ten launches.
// Change:     Compare and exchange fixed pairs, independent of the keys. That is n log² n work, but
//             all lanes execute the same instructions, and one block sorts 1024 keys in one launch.
// Threads:    In a tile, a thread holds one key and reads its partner's at each step: through a
//             shuffle if the partner is in its warp, otherwise through shared memory.
// Memory:     A tile of 1024 keys in registers and shared memory. A step whose stride spans tiles
//             takes its own launch, in global memory.

#include "sort/common/problem.h"

using namespace sort;

constexpr int kTileBits = 10, kTileSize = 1 << kTileBits;

// Index i is compared with index i ^ mask. The merge of two runs into one of `size` keys first
// compares mirrored indices, and then halves the stride at each step. The smaller key always goes
// to the lower index, so indices from n up can be treated as holding the largest key.
__host__ __device__ constexpr int64_t get_partner_mask(int64_t size, int64_t stride) {
  return 2 * stride == size ? size - 1 : stride;
}

// Runs the steps with strides below kTileSize, for the stages from kFirstStage to kLastStage.
// Stage s produces sorted runs of 2^s keys.
template <int kFirstStage, int kLastStage>
__global__ void __launch_bounds__(kTileSize) tile_kernel(const Key* in, Key* out, int64_t n) {
  __shared__ Key tiles[2][kTileSize];  // double buffering: one barrier for each step
  const int64_t i = int64_t{blockIdx.x} * kTileSize + threadIdx.x;
  Key key = i < n ? in[i] : kLargestKey;

  int buffer_index = 0;
#pragma unroll
  for (int stage = kFirstStage; stage <= kLastStage; ++stage) {
#pragma unroll
    for (int bit = kTileBits - 1; bit >= 0; --bit) {
      if (bit >= stage) continue;
      const int stride = 1 << bit, mask = get_partner_mask(1 << stage, stride);
      Key partner_key;
      if (stride < ladder::kWarpSize) {
        partner_key = __shfl_xor_sync(ladder::kAllLanes, key, mask);
      } else {
        tiles[buffer_index ^= 1][threadIdx.x] = key;
        __syncthreads();
        partner_key = tiles[buffer_index][threadIdx.x ^ mask];
      }
      key = threadIdx.x & stride ? max(key, partner_key) : min(key, partner_key);
    }
  }
  if (i < n) out[i] = key;
}

// One compare-exchange step in global memory, with one thread for each pair.
__global__ void step_kernel(Key* keys, int64_t n, int64_t stride, int64_t mask) {
  const int64_t pair_index = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const int64_t low_index = pair_index + (pair_index & -stride), high_index = low_index ^ mask;
  if (high_index >= n) return;
  const Key a = keys[low_index], b = keys[high_index];
  keys[low_index] = min(a, b);
  keys[high_index] = max(a, b);
}

void launch(const Job& job) {
  const unsigned tile_count = ladder::blocks_for(job.n, kTileSize);
  tile_kernel<1, kTileBits><<<tile_count, kTileSize>>>(job.in, job.out, job.n);
  for (int64_t size = 2 * kTileSize; size / 2 < job.n; size *= 2) {
    for (int64_t stride = size / 2; stride >= kTileSize; stride /= 2) {
      const unsigned block_count =
          ladder::blocks_for(ladder::round_up(job.n, 2 * stride), kTileSize);
      step_kernel<<<block_count, kTileSize / 2>>>(job.out, job.n, stride,
                                                  get_partner_mask(size, stride));
    }
    tile_kernel<kTileBits + 1, kTileBits + 1><<<tile_count, kTileSize>>>(job.out, job.out, job.n);
  }
}

int main(int argc, char** argv) { return ladder::on_gpu(launch).run(argc, argv); }
