// needs: sm_90a kernels/gemm

#include "kernels/conv/split_plan.cuh"

#include <algorithm>

#include "kernels/conv/split_kernel.cuh"
#include "kernels/gemm/split_k.cuh"

namespace ladder::conv {
namespace {

constexpr int kWeightSplitThreads = 128, kWeightSplitItemsPerThread = 8;
constexpr int kWeightSplitItemsPerBlock = kWeightSplitThreads * kWeightSplitItemsPerThread;

// Each row of blocks splits the weights of one filter.
__global__ void split_weights_kernel(Shape shape, const float* weights, gemm::Matrix<float> high,
                                     gemm::Matrix<float> low) {
  trigger_launch_completion();
  const int filter = block_row();
  const int first_k = blockIdx.x * kWeightSplitItemsPerBlock + threadIdx.x;
  if (filter >= shape.filters) return;
  const float* filter_weights = weights + shape.weight_at(filter, 0);
  float values[kWeightSplitItemsPerThread];
#pragma unroll
  for (int i = 0; i < kWeightSplitItemsPerThread; ++i)
    values[i] = filter_weights[min(first_k + i * kWeightSplitThreads, high.cols - 1)];
#pragma unroll
  for (int i = 0; i < kWeightSplitItemsPerThread; ++i) {
    const int k = first_k + i * kWeightSplitThreads;
    if (k < high.cols)
      split_into_tf32(values[i], *high.get_element_pointer(filter, k),
                      *low.get_element_pointer(filter, k));
  }
}

struct SplitKernel {
  void (*function)(split::KernelArguments);
  size_t shared_bytes;
};

template <size_t kTileIndex>
SplitKernel make_split_kernel() {
  constexpr GemmTile kTile = kSplitTiles[kTileIndex];
  return {split::persistent_conv_kernel<kTile.filters, kTile.pixels>,
          sizeof(split::SharedStorage<kTile.filters>)};
}

SplitKernel get_split_kernel(const GemmTile& tile) {
  static_assert(std::size(kSplitTiles) == 2);
  return tile.filters == kSplitTiles[0].filters ? make_split_kernel<0>() : make_split_kernel<1>();
}

}  // namespace

SplitPlan::SplitPlan(const Shape& shape)
    : shape_(shape),
      sm_count_(get_sm_count()),
      config_(select_split_config(shape, sm_count_)),
      arrays_(shape, config_, split::kTileK),
      weight_leading_dimension_(round_up(shape.get_reduction_size(), kVectorWidth)),
      high_weights_(
          arrays_.layout.add_array<float>(size_t(shape.filters) * weight_leading_dimension_)),
      low_weights_(
          arrays_.layout.add_array<float>(size_t(shape.filters) * weight_leading_dimension_)) {
  if (!has_32_bit_window_offsets(shape)) {
    throw UnsupportedCaseError(
        format_text("a window over %d channels of %dx%d spans more than 2^31 inputs; "
                    "gpu_implicit_gemm has no such limit",
                    shape.channels, shape.height, shape.width));
  }
  const SplitKernel kernel = get_split_kernel(config_.tile);
  allow_shared_memory(kernel.function, kernel.shared_bytes);
}

std::string SplitPlan::get_code_path() const {
  return format_text("tensor cores with tiles of %d filters", config_.tile.filters);
}

gemm::Matrix<float> SplitPlan::get_weight_matrix(WorkspaceArray<float> array,
                                                 void* workspace) const {
  return {array.get(workspace), shape_.filters, shape_.get_reduction_size(),
          weight_leading_dimension_};
}

void SplitPlan::prepare_workspace(void* workspace, cudaStream_t stream) const {
  write_tap_table(shape_, arrays_, workspace, stream);
}

void SplitPlan::launch(const Arguments& arguments, void* workspace, cudaStream_t stream) const {
  const gemm::Matrix<float> high = get_weight_matrix(high_weights_, workspace);
  const gemm::Matrix<float> low = get_weight_matrix(low_weights_, workspace);
  const dim3 split_grid = grid_for(high.cols, shape_.filters, kWeightSplitItemsPerBlock);
  split_weights_kernel<<<split_grid, kWeightSplitThreads, 0, stream>>>(shape_, arguments.weights,
                                                                       high, low);

  const auto make_weight_map = [&](const gemm::Matrix<float>& matrix) {
    return hopper::make_tensor_map(matrix.data, matrix.rows, matrix.cols, matrix.leading_dimension,
                                   config_.tile.filters);
  };
  const gemm::Matrix<float> output_row = arrays_.make_output_row(arguments.output);
  const gemm::SplitKParams& split_k = arrays_.split_k.get_params();
  const unsigned work_tile_count = blocks_for(config_.tile_count * split_k.partition_count, 1);
  const split::KernelArguments kernel_arguments{
      .high_weight_map = make_weight_map(high),
      .low_weight_map = make_weight_map(low),
      .shape = shape_,
      .input = arguments.input,
      .weights = arguments.weights,
      .taps = arrays_.taps.get(workspace),
      .split_k = split_k,
      .outputs = arrays_.split_k.get_output(output_row, workspace),
      .work_tile_count = work_tile_count};
  const SplitKernel kernel = get_split_kernel(config_.tile);
  launch_dependent_kernel(kernel.function, std::min<unsigned>(work_tile_count, sm_count_),
                          split::get_block_threads(config_.tile.pixels), kernel.shared_bytes,
                          stream, kernel_arguments);
  gemm::reduce_split_k(arrays_.split_k, output_row, workspace, stream);
}

}  // namespace ladder::conv
