// The descriptor through which the TMA accesses a matrix.
#pragma once

#include <cuda.h>

#include "kernels/cuda/runtime.cuh"

namespace ladder::hopper {

constexpr int kBoxRowBytes = 128;

// Describes a row-major matrix of 2- or 4-byte elements whose rows are 16-byte aligned, for boxes
// of `box_rows` rows of 128 bytes. In shared memory, the 16-byte chunk i of row r is stored at
// i ^ r % 8 (the 128-byte swizzle), so that reading a column causes no bank conflicts.
template <class T>
CUtensorMap make_tensor_map(const T* data, int rows, int cols, int64_t leading_dimension,
                            int box_rows) {
  // Looking up the driver's function at run time lets a program start on a machine without one.
  static const auto encode_tensor_map = [] {
    void* function = nullptr;
#if CUDART_VERSION >= 12050
    CUDA_CHECK(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function, 12000,
                                                cudaEnableDefault));
#else
    CUDA_CHECK(cudaGetDriverEntryPoint("cuTensorMapEncodeTiled", &function, cudaEnableDefault));
#endif
    return reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(function);
  }();
  const cuuint64_t extents[] = {cuuint64_t(cols), cuuint64_t(rows)};
  const cuuint64_t pitch_bytes = leading_dimension * sizeof(T);
  const cuuint32_t box_extents[] = {kBoxRowBytes / sizeof(T), cuuint32_t(box_rows)};
  const cuuint32_t element_strides[] = {1, 1};
  CUtensorMap map;
  const CUresult status = encode_tensor_map(
      &map, sizeof(T) == 2 ? CU_TENSOR_MAP_DATA_TYPE_UINT16 : CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2,
      const_cast<T*>(data), extents, &pitch_bytes, box_extents, element_strides,
      CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
      CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (status == CUDA_SUCCESS) return map;
  throw std::runtime_error(
      format_text("cuTensorMapEncodeTiled: error %d for a %dx%d matrix", int(status), rows, cols));
}

}  // namespace ladder::hopper
