// The float32 kernel for a product with only a few rows or columns. Tiles would be mostly empty, and
// would gain nothing, because the time is that of reading the wide operand once.
//
// A line is a row of op(A) or a column of op(B). A thread multiplies four lines of the wide operand
// by all lines of the skinny one. Several threads of a block share k (sliced-K), and add their sums
// through shared memory.
#pragma once

#include "kernels/gemm/split_k.cuh"

namespace ladder::gemm {

// Element k of line i is data[i * line_stride + k * k_stride].
struct StridedOperand {
  const float* data;
  int line_count, line_stride, k_stride;
};

// The product of skinny line i and wide line j is data[i * skinny_stride + j * wide_stride].
struct StridedOutput {
  float* data;
  int skinny_stride, wide_stride;
  int64_t partition_stride;
};

// Reads kCount lines, advancing along k. A line past the end repeats the last, and is never stored.
template <int kCount>
class LineReader {
 public:
  __device__ LineReader(const StridedOperand& operand, int first_line, int line_step, int first_k,
                        int k_step)
      : step_(int64_t{k_step} * operand.k_stride) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      const int64_t line = min(first_line + i * line_step, operand.line_count - 1);
      pointers_[i] =
          operand.data + line * operand.line_stride + int64_t{first_k} * operand.k_stride;
    }
  }

  __device__ void read_next(float (&values)[kCount], bool is_in_bounds) {
#pragma unroll
    for (int i = 0; i < kCount; pointers_[i++] += step_)
      values[i] = is_in_bounds ? __ldg(pointers_[i]) : 0;
  }

 private:
  int64_t step_;
  const float* pointers_[kCount];
};

// threadIdx.x runs along the contiguous dimension of the wide operand, so that its loads coalesce.
template <int kSkinnyLines, bool kIsKContiguous>
__global__ void __launch_bounds__(kSkinnyThreads, kSkinnyLines == 1 ? 4 : 2)
    skinny_gemm_kernel(StridedOperand skinny, StridedOperand wide, StridedOutput output,
                       int total_k, int partition_size, LinearCombination combine) {
  constexpr int kWideLines = kSkinnyLinesPerThread, kUnroll = kSkinnyUnrollFactor;
  __shared__ float partial_sums[kSkinnyThreads * (kSkinnyLines * kWideLines + 1)];
  trigger_launch_completion();
  const int first_k = blockIdx.y * partition_size, k_count = min(partition_size, total_k - first_k);
  const int thread_line_index = kIsKContiguous ? threadIdx.y : threadIdx.x;
  const int line_step = kIsKContiguous ? blockDim.y : blockDim.x;
  const int k_partition_index = kIsKContiguous ? threadIdx.x : threadIdx.y;
  const int k_partition_count = kSkinnyThreads / line_step;
  const int block_line_count = line_step * kWideLines, first_line = blockIdx.x * block_line_count;

  LineReader<kWideLines> wide_reader(wide, first_line + thread_line_index, line_step,
                                     first_k + k_partition_index, k_partition_count);
  LineReader<kSkinnyLines> skinny_reader(skinny, 0, 1, first_k + k_partition_index,
                                         k_partition_count);
  float sums[kSkinnyLines][kWideLines] = {};
  for (int k = k_partition_index; k < k_count; k += kUnroll * k_partition_count) {
    float wide_values[kUnroll][kWideLines], skinny_values[kUnroll][kSkinnyLines];
#pragma unroll
    for (int step = 0; step < kUnroll; ++step) {
      wide_reader.read_next(wide_values[step], k + step * k_partition_count < k_count);
      skinny_reader.read_next(skinny_values[step], k + step * k_partition_count < k_count);
    }
#pragma unroll
    for (int index = 0; index < kUnroll * kSkinnyLines * kWideLines; ++index) {
      const int step = index / kWideLines / kSkinnyLines, i = index / kWideLines % kSkinnyLines,
                j = index % kWideLines;
      sums[i][j] += skinny_values[step][i] * wide_values[step][j];
    }
  }

  const int row_length = kSkinnyLines * block_line_count + 1;  // odd, which avoids bank conflicts
#pragma unroll
  for (int index = 0; index < kSkinnyLines * kWideLines; ++index) {
    partial_sums[k_partition_index * row_length + index * line_step + thread_line_index] =
        sums[index / kWideLines][index % kWideLines];
  }
  __syncthreads();
  const bool is_wide_contiguous = output.wide_stride == 1;
  for (int index = threadIdx.y * blockDim.x + threadIdx.x;
       index < skinny.line_count * block_line_count; index += kSkinnyThreads) {
    const int i = is_wide_contiguous ? index / block_line_count : index % skinny.line_count;
    const int j = is_wide_contiguous ? index % block_line_count : index / skinny.line_count;
    float sum = 0;
    for (int partition = 0; partition < k_partition_count; ++partition)
      sum += partial_sums[partition * row_length + i * block_line_count + j];
    float* element = output.data + blockIdx.y * output.partition_stride +
                     int64_t{i} * output.skinny_stride +
                     int64_t{first_line + j} * output.wide_stride;
    if (first_line + j < wide.line_count) *element = combine(sum, element);
  }
}

// Launches the kernel and its split-K reduction.
template <bool kIsKContiguous>
void launch_skinny_gemm(const Shape& shape, const SkinnyConfig& config, const Arguments& arguments,
                        const SplitKWorkspace& split_k, void* workspace, cudaStream_t stream) {
  const int lda = int(arguments.lda), ldb = int(arguments.ldb);
  const StridedOperand a{arguments.a, shape.m, shape.transpose_a ? 1 : lda,
                         shape.transpose_a ? lda : 1};
  const StridedOperand b{arguments.b, shape.n, shape.transpose_b ? ldb : 1,
                         shape.transpose_b ? 1 : ldb};
  const StridedOperand &skinny = config.is_b_wide ? a : b, &wide = config.is_b_wide ? b : a;

  const Matrix<float> c = make_operands(shape, arguments).c,
                      target = split_k.get_output(c, workspace);
  const SplitKParams& params = split_k.get_params();
  const StridedOutput output{target.data, config.is_b_wide ? target.leading_dimension : 1,
                             config.is_b_wide ? 1 : target.leading_dimension,
                             int64_t{params.row_stride} * target.leading_dimension};
  const LinearCombination combine{arguments.alpha, arguments.beta};

  const auto kernel = skinny.line_count == 1 ? skinny_gemm_kernel<1, kIsKContiguous>
                      : skinny.line_count <= 4
                          ? skinny_gemm_kernel<4, kIsKContiguous>
                          : skinny_gemm_kernel<kMaxSkinnyLines, kIsKContiguous>;
  const int line_step = kSkinnyThreads / config.k_partition_count;
  const dim3 block = kIsKContiguous ? dim3(config.k_partition_count, line_step)
                                    : dim3(line_step, config.k_partition_count);
  kernel<<<dim3(config.block_count, params.partition_count), block, 0, stream>>>(
      skinny, wide, output, shape.k, params.partition_size, split_k.get_epilogue(combine));
  reduce_split_k(split_k, c, workspace, stream, combine);
}

}  // namespace ladder::gemm
