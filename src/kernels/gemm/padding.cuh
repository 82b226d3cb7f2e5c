// Tensor-core kernels load 16-byte vectors, so an operand whose row length is not a multiple of that
// is first copied to one with padded rows.
#pragma once

#include <optional>
#include <utility>

#include "kernels/cuda/ptx/grid_dependency.cuh"
#include "kernels/gemm/padded_array.h"
#include "kernels/gemm/tile_scheduler.cuh"

namespace ladder::gemm {

// The copy of one matrix. `source.rows` is 0 if there is nothing to copy.
template <class T>
struct PaddingCopy {
  static constexpr int kWarps = 8, kRowsPerWarp = 4, kElementsPerAccess = 16 / sizeof(T);
  using Tiles = TileGrid<kWarps * kRowsPerWarp, kWarpSize * kElementsPerAccess>;
  Matrix<const T> source;
  Matrix<T> destination;

  __host__ __device__ int get_block_count() const { return Tiles(source).size(); }

  // A thread writes 16-byte vectors, with zeros past the end of the row.
  __device__ void copy_tile(int block_index) const {
    const TileOffset tile = Tiles(source)[block_index];
    const int first_row = tile.row + threadIdx.y * kRowsPerWarp,
              col = tile.col + threadIdx.x * kElementsPerAccess;
    if (col >= source.cols) return;
    uint4 vectors[kRowsPerWarp];
#pragma unroll
    for (int i = 0; i < kRowsPerWarp; ++i)
      vectors[i] = load_vector(min(first_row + i, source.rows - 1), col);
#pragma unroll
    for (int i = 0; i < kRowsPerWarp; ++i) {
      if (first_row + i < source.rows)
        *reinterpret_cast<uint4*>(destination.get_element_pointer(first_row + i, col)) = vectors[i];
    }
  }

  // A vector lies within five aligned 32-bit words, which take fewer loads than its eight elements.
  __device__ uint4 load_vector(int row, int col) const {
    const uintptr_t address = reinterpret_cast<uintptr_t>(source.get_element_pointer(row, col));
    if (col + kElementsPerAccess + 2 <= source.cols) {
      const uint32_t* words = reinterpret_cast<const uint32_t*>(address & ~uintptr_t{3});
      const auto load_word = [=](int i) {
        return __funnelshift_r(__ldg(words + i), __ldg(words + i + 1), 8 * address);
      };
      return {load_word(0), load_word(1), load_word(2), load_word(3)};
    }
    alignas(16) T values[kElementsPerAccess];
#pragma unroll
    for (int i = 0; i < kElementsPerAccess; ++i)
      values[i] = col + i < source.cols ? *source.get_element_pointer(row, col + i) : T{};
    return *reinterpret_cast<const uint4*>(values);
  }
};

// The blocks run in reverse order, so that what the product reads first is still in the L2 cache.
template <class T>
__global__ void pad_operands_kernel(PaddingCopy<T> a, PaddingCopy<T> b) {
  trigger_launch_completion();
  const int block_index = gridDim.x - 1 - blockIdx.x;
  block_index < a.get_block_count() ? a.copy_tile(block_index)
                                    : b.copy_tile(block_index - a.get_block_count());
}

// The first pass of a plan with 16-bit operands.
template <class T>
class OperandPadding {
 public:
  OperandPadding(const Shape& shape, WorkspaceLayout& layout) : shape_(shape) {
    if (shape.k % PaddingCopy<T>::kElementsPerAccess != 0)
      a_copy_.emplace(shape.m, shape.k, layout);
    if (shape.n % PaddingCopy<T>::kElementsPerAccess != 0)
      b_copy_.emplace(shape.k, shape.n, layout);
  }

  // Copies the operands that need it, and returns the matrices for the product to read.
  Operands<T> pad_operands(const TypedArguments<T>& arguments, void* workspace,
                           cudaStream_t stream) const {
    if (shape_.transpose_a || shape_.transpose_b || arguments.alpha != 1 || arguments.beta != 0)
      throw UnsupportedCaseError(
          "the 16-bit kernels compute only C = A B, with no transpose, alpha or beta");
    Operands<T> operands = make_operands(shape_, arguments);
    const PaddingCopy<T> a = redirect_operand(operands.a, a_copy_, workspace);
    const PaddingCopy<T> b = redirect_operand(operands.b, b_copy_, workspace);
    const int block_count = a.get_block_count() + b.get_block_count();
    if (block_count > 0)
      pad_operands_kernel<<<block_count, dim3(kWarpSize, a.kWarps), 0, stream>>>(a, b);
    return operands;
  }

 private:
  static PaddingCopy<T> redirect_operand(Matrix<const T>& operand,
                                         const std::optional<PaddedArray<T>>& copy,
                                         void* workspace) {
    if (copy) {
      const Matrix<T> padded = copy->get(workspace);
      return {
          std::exchange(operand, {padded.data, padded.rows, padded.cols, padded.leading_dimension}),
          padded};
    }
    if (operand.is_vectorizable()) return {};
    throw UnsupportedCaseError(
        "a 16-bit operand with a multiple of 8 columns must have 16-byte aligned rows");
  }

  Shape shape_;
  std::optional<PaddedArray<T>> a_copy_, b_copy_;
};

}  // namespace ladder::gemm
