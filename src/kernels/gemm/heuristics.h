// The selection of a kernel, its tile size and its split-K factor. Times are estimates for an H100.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/gemm/shape.h"

namespace ladder::gemm {

// For each value of k, an SM with n tiles takes n * tile_microseconds + stall_microseconds.
struct TileCostModel {
  double tile_microseconds, stall_microseconds;
};

struct SplitKConfig {
  int partition_count;
  double microseconds;  // of the entire product
};

constexpr int kPartitionAlignment = 64;  // a multiple of every kernel's stage extent along k

// The extent along k of every partition but the last, which can be shorter.
int get_partition_size(int k, int partition_count);

// The fastest split of k for `tile_count` tiles of `output_count` elements in total, on
// `worker_count` SMs or clusters.
SplitKConfig select_split_k(int64_t tile_count, int worker_count, int k, double output_count,
                            TileCostModel cost_model);

struct KernelConfig {
  int tile_n;  // a SIMT tile is square, and a Hopper tile has kHopperTileM rows
  SplitKConfig split_k;
};

// ---- The float32 (SIMT) kernels -----------------------------------------------------------------

// `tile_size` is 128, 64 or 32. A smaller tile does less work for each load, but can balance the
// SMs better.
KernelConfig make_simt_config(const Shape& shape, int sm_count, int tile_size);
KernelConfig select_simt_config(const Shape& shape, int sm_count);

// A line is a row of op(A) or a column of op(B). In a skinny product, one operand has at most
// kMaxSkinnyLines lines, and the other is called wide.
constexpr int kMaxSkinnyLines = 8;
constexpr int kSkinnyThreads = 256, kSkinnyLinesPerThread = 4, kSkinnyUnrollFactor = 4;

struct SkinnyConfig {
  bool is_b_wide;
  bool is_k_contiguous;   // in the wide operand
  int k_partition_count;  // the threads of a block that share one line (sliced-K)
  int block_count;        // for each split-K partition
  SplitKConfig split_k;
};

bool is_skinny(const Shape& shape);
SkinnyConfig select_skinny_config(const Shape& shape, int sm_count);

// ---- The Hopper kernels -------------------------------------------------------------------------

constexpr int kHopperTileM = 128, kClusterSize = 2;

// A wide tile is the most efficient, but a narrow one can leave fewer SMs idle in the last wave.
// `product_count` is the number of tensor-core products for each stage.
KernelConfig select_hopper_config(const Shape& shape, int sm_count, int product_count,
                                  const std::vector<int>& tile_widths);

// When float32 operands are split for the tensor cores.
enum class SplitPolicy { kIfFaster, kAlways };

// Why a float32 product should use the SIMT kernels; empty if it should use the tensor cores.
std::string get_simt_reason(const Shape& shape, int sm_count, SplitPolicy policy);

}  // namespace ladder::gemm
