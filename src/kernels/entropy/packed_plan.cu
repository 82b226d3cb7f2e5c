// Each thread computes a strip of four columns. For each row:
//
//   1. Each of 8 input pixels becomes 1 << 4 * level: its histogram, in sixteen 4-bit counters.
//   2. Sums of five of those are the histograms of this row's part of the thread's four windows.
//   3. Each window adds that, and subtracts what it added five rows earlier. Its counters have 8
//      bits, because a count can reach 25.
//   4. One instruction converts two counters to the address of the sum of their entropy terms.

#include "kernels/entropy/packed_plan.cuh"

#include <algorithm>

#include "kernels/entropy/heuristics.h"
#include "kernels/entropy/packed_epilogue.cuh"
#include "kernels/entropy/packed_histograms.cuh"
#include "kernels/entropy/packed_loader.cuh"
#include "kernels/entropy/packed_table.cuh"

namespace ladder::entropy {
namespace packed {
namespace {

constexpr int kBlocksPerSm = 2;

// Computes the rows from `begin` up to `end`. Unless kAlignment is kRows, `strip_height` must be a
// multiple of 4.
template <int kCopyCount, Alignment kAlignment>
__global__ void __launch_bounds__(kBlockThreads, kBlocksPerSm)
    packed_kernel(LevelImage image, int begin, int end, int strip_height) {
  extern __shared__ float4 table_memory[];
  TermTable<kCopyCount>& table = *reinterpret_cast<TermTable<kCopyCount>*>(table_memory);

  const unsigned threads_per_row = (image.cols + kColumnsPerThread - 1) / kColumnsPerThread;
  const unsigned thread_index = blockIdx.x * kBlockThreads + threadIdx.x;
  const int col = thread_index % threads_per_row * kColumnsPerThread;
  const int top = begin + thread_index / threads_per_row * strip_height;
  BatchLoader<kAlignment> loader(image, top - kRadius, col);
  Epilogue<kAlignment> epilogue(image, top, col);
  const RawBatch first_batch = loader.load_next();  // filling the table hides both loads' latency
  RawBatch next_batch = loader.load_next();
  table.fill_entries();
  __syncthreads();

  WindowHistograms histograms;
#pragma unroll
  for (int slot = 0; slot < kSide; ++slot)
    histograms.advance_row(slot, loader.unpack_batch(first_batch));
  histograms.remove_bias();

  // The number of rows, from row kRadius on, in which none of the four windows is clipped.
  const bool is_interior_strip = col > 0 && col + kColumnsPerThread + kRadius <= image.cols;
  const unsigned interior_row_count = is_interior_strip ? max(image.rows - 2 * kRadius, 0) : 0;
  const uint32_t copy_address = table.get_copy_address();
  for (int row_offset = 0; row_offset < strip_height; row_offset += kSide) {
    const Batch batch = loader.unpack_batch(next_batch);
    if (row_offset + kSide < strip_height) next_batch = loader.load_next();
#pragma unroll
    for (int slot = 0; slot < kSide; ++slot) {
      if (slot > 0 && row_offset + slot == strip_height) return;
      const auto sum_half = [&](int c, int half) {
        return table.sum_terms(copy_address, histograms.even_counts[c][half], slot * kBias) +
               table.sum_terms(copy_address, histograms.odd_counts[c][half], slot * kBias);
      };
      float entropies[kColumnsPerThread];
#pragma unroll
      for (int c = 0; c < kColumnsPerThread; ++c) entropies[c] = sum_half(c, 0) + sum_half(c, 1);
      histograms.advance_row(slot, batch);  // this integer arithmetic hides the lookups' latency

      const int row = top + row_offset + slot;
      if (unsigned(row - kRadius) >= interior_row_count) {
#pragma unroll
        for (int c = 0; c < kColumnsPerThread; ++c) {
          const int pixel_count =
              get_clipped_side(row, image.rows) * get_clipped_side(col + c, image.cols);
          entropies[c] = table.correct_for_border(entropies[c], pixel_count);
        }
      }
      epilogue.store_row(entropies, row < end);
    }
    histograms.remove_bias();
  }
}

Alignment get_alignment(const LevelImage& image) {
  if (uintptr_t(image.input) % sizeof(uint32_t) != 0) return Alignment::kNone;
  const bool has_aligned_rows =
      image.cols % kColumnsPerThread == 0 && uintptr_t(image.output) % sizeof(float4) == 0;
  return has_aligned_rows ? Alignment::kRows : Alignment::kInputBase;
}

}  // namespace
}  // namespace packed

template <int kCopyCount>
void PackedPlan::configure_kernels() {
  using namespace packed;
  table_copy_count_ = kCopyCount;
  shared_bytes_ = sizeof(TermTable<kCopyCount>);
  configs_[int(Alignment::kRows)].kernel = packed_kernel<kCopyCount, Alignment::kRows>;
  configs_[int(Alignment::kInputBase)].kernel = packed_kernel<kCopyCount, Alignment::kInputBase>;
  configs_[int(Alignment::kNone)].kernel = packed_kernel<kCopyCount, Alignment::kNone>;
  for (KernelConfig& config : configs_) {
    allow_shared_memory(config.kernel, shared_bytes_);
    int blocks_per_sm = 0;
    CUDA_CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_per_sm, config.kernel,
                                                             kBlockThreads, shared_bytes_));
    config.resident_thread_count = blocks_per_sm * kBlockThreads * get_sm_count();
  }
}

PackedPlan::PackedPlan(const Shape& shape) : shape_(shape) {
  // A build for an older architecture uses 16 copies on every GPU, so that they can be tested.
  const size_t max_shared_bytes = get_device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  const size_t required_bytes = packed::kBlocksPerSm * sizeof(packed::TermTable<32>);
  if (LADDER_ARCH >= 80 && required_bytes <= max_shared_bytes) {
    configure_kernels<32>();
  } else {
    configure_kernels<16>();
  }
}

void PackedPlan::launch_rows(const Arguments& arguments, int begin, int end,
                             cudaStream_t stream) const {
  using namespace packed;
  // The kernel prefetches up to the last row of the image, so the image ends with the halo.
  const LevelImage image{static_cast<const uint8_t*>(arguments.input), arguments.output,
                         std::min(end + kRadius, shape_.rows), shape_.cols};
  const Alignment alignment = get_alignment(image);
  const KernelConfig& config = configs_[int(alignment)];
  const int64_t threads_per_row = ceil_div(image.cols, kColumnsPerThread);
  const int strip_height =
      select_strip_height(end - begin, threads_per_row, config.resident_thread_count,
                          alignment == Alignment::kRows ? 1 : 4);
  const int64_t thread_count = threads_per_row * ceil_div(end - begin, strip_height);
  config.kernel<<<blocks_for(thread_count, kBlockThreads), kBlockThreads, shared_bytes_, stream>>>(
      image, begin, end, strip_height);
  check_launch();
}

}  // namespace ladder::entropy
