// The multistage mainloop: while one pair of tiles in shared memory is multiplied, the next pairs
// are being copied from global memory.
#pragma once

#include <type_traits>

#include "kernels/cuda/ptx/async_copy.cuh"
#include "kernels/cuda/runtime.cuh"
#include "kernels/gemm/matrix.h"

namespace ladder::gemm {

// From Ampere on, cp.async copies in the background. Older GPUs get the same overlap by loading
// into registers before the multiplication, and storing to shared memory after it.
constexpr bool kHasAsyncCopy = LADDER_ARCH >= 80;
constexpr int kStageCount = kHasAsyncCopy ? 3 : 2;

// The direction of k in a stored matrix, in which successive tiles lie.
enum class KDirection { kAlongRow, kAlongColumn };

// One thread's part of copying kRows x kCols tiles of a matrix, with accesses of kBytes (4 or 16).
// An access that starts out of bounds gives zeros, and one that starts in bounds is copied in full.
template <class T, int kRows, int kCols, int kThreads, int kBytes, KDirection kDirection,
          bool kTranspose = false>
class PredicatedTileLoader {
 public:
  // The tiles start at row `first_line` if k runs along the rows, and otherwise at that column.
  __device__ PredicatedTileLoader(const Matrix<const T>& matrix, int first_line)
      : leading_dimension_(matrix.leading_dimension) {
    const int row = (kDirection == KDirection::kAlongRow ? first_line : 0) + get_tile_row(0);
    const int col = (kDirection == KDirection::kAlongRow ? 0 : first_line) + get_tile_col();
    source_ = matrix.get_element_pointer(row, col);
    remaining_rows_ = matrix.rows - row;
    remaining_cols_ = matrix.cols - col;
  }

  // Starts to copy the next tile.
  template <class Tile>
  __device__ void start_copy(Tile& tile) {
    const int valid_rows = remaining_cols_ > 0 ? remaining_rows_ : 0;
    const T* source = source_;
#pragma unroll
    for (int i = 0; i < kAccessesPerThread; ++i, source += int64_t{kRowStep} * leading_dimension_) {
      const bool is_in_bounds = i * kRowStep < valid_rows;
      if constexpr (kHasAsyncCopy) {
        copy_async<kBytes>(get_shared_address(tile, i), source, is_in_bounds);
      } else {
        prefetch_registers_[i] =
            is_in_bounds ? *reinterpret_cast<const AccessType*>(source) : AccessType{};
      }
    }
    if constexpr (kDirection == KDirection::kAlongRow) {
      source_ += kCols;
      remaining_cols_ -= kCols;
    } else {
      source_ = source;
      remaining_rows_ -= kRows;
    }
  }

  template <class Tile>
  __device__ void finish_copy(Tile& tile) const {
    if constexpr (!kHasAsyncCopy) {
#pragma unroll
      for (int i = 0; i < kAccessesPerThread; ++i)
        *reinterpret_cast<AccessType*>(get_shared_address(tile, i)) = prefetch_registers_[i];
    }
  }

 private:
  using AccessType = std::conditional_t<kBytes == 16, uint4, T>;
  static constexpr int kElementsPerAccess = kBytes / sizeof(T);
  static constexpr int kThreadsPerRow = kCols / kElementsPerAccess;
  static constexpr int kRowStep = kThreads / kThreadsPerRow, kAccessesPerThread = kRows / kRowStep;
  static_assert(sizeof(AccessType) == kBytes);
  static_assert(kRowStep * kThreadsPerRow == kThreads && kAccessesPerThread * kRowStep == kRows);

  __device__ static int get_tile_row(int access) {
    return threadIdx.x / kThreadsPerRow + access * kRowStep;
  }
  __device__ static int get_tile_col() { return threadIdx.x % kThreadsPerRow * kElementsPerAccess; }

  template <class Tile>
  __device__ static T* get_shared_address(Tile& tile, int access) {
    return kTranspose ? &tile[get_tile_col()][get_tile_row(access)]
                      : &tile[get_tile_row(access)][get_tile_col()];
  }

  int leading_dimension_;
  const T* source_;
  int remaining_rows_, remaining_cols_;
  AccessType prefetch_registers_[kHasAsyncCopy ? 1 : kAccessesPerThread];
};

// Calls multiply_stage(stage) for each of `k_tile_count` pairs of tiles. A Stage has the arrays `a`
// and `b`. The copies that run ahead of the last pair are out of bounds, and read nothing.
template <class Stage, class LoaderA, class LoaderB, class MultiplyStage>
__device__ void run_mainloop(Stage* stages, int k_tile_count, LoaderA a_loader, LoaderB b_loader,
                             MultiplyStage multiply_stage) {
  const auto start_copies = [&](Stage& stage) {
    a_loader.start_copy(stage.a);
    b_loader.start_copy(stage.b);
    if constexpr (kHasAsyncCopy) commit_async_copies();
  };
  const auto finish_copies = [&](Stage& stage) {
    a_loader.finish_copy(stage.a);
    b_loader.finish_copy(stage.b);
  };
#pragma unroll
  for (int i = 0; i < kStageCount - 1; ++i) {
    start_copies(stages[i]);
    finish_copies(stages[i]);
  }
  for (int k_tile = 0, read_stage = 0, write_stage = kStageCount - 1; k_tile < k_tile_count;
       ++k_tile) {
    if constexpr (kHasAsyncCopy) wait_async_copies<kStageCount - 2>();
    __syncthreads();  // read_stage has arrived, and no thread is still reading write_stage
    start_copies(stages[write_stage]);
    multiply_stage(stages[read_stage]);
    finish_copies(stages[write_stage]);
    write_stage = read_stage;
    read_stage = read_stage + 1 == kStageCount ? 0 : read_stage + 1;
  }
  if constexpr (kHasAsyncCopy) wait_all_async_copies();
}

}  // namespace ladder::gemm
