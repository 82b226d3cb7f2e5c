// im2col: copy every input window into a column of a matrix, then call a GEMM.
//
// Builds on:  gpu_tiled
// Bottleneck: Each input is loaded again for every filter.
// Change:     Unroll the windows into a matrix, and multiply the weights by it with the kernel of
//             gemm/gpu_pipelined. The matrix repeats each input kernel² times, so this is slower
//             if there are few filters.
// Threads:    In the im2col kernel, a thread writes one channel's part of a column. Then the GEMM's.
// Memory:     The matrix is a workspace in global memory. If it would exceed --workspace or half the
//             free memory, the pixels are processed in chunks.
// needs: kernels/gemm

#include <algorithm>

#include "conv/common/problem.h"
#include "kernels/conv/output_pixel.cuh"
#include "kernels/gemm/simt_plan.cuh"

using namespace conv;
using ladder::conv::OutputPixel;
using Matrix = ladder::gemm::Matrix<float>;

// Column 0 of `columns` is the window of `first_pixel`.
__global__ void im2col_kernel(Shape shape, const float* input, int64_t first_pixel,
                              Matrix columns) {
  const int col = blockIdx.x * blockDim.x + threadIdx.x, c = ladder::block_row();
  if (col >= columns.cols || first_pixel + col >= shape.get_pixel_count() || c >= shape.channels)
    return;
  const OutputPixel pixel(shape, first_pixel + col);
  int row = c * shape.kernel * shape.kernel;
  for (int y = shape.origin(pixel.y); y < shape.origin(pixel.y) + shape.kernel; ++y) {
    for (int x = shape.origin(pixel.x); x < shape.origin(pixel.x) + shape.kernel; ++x) {
      *columns.get_element_pointer(row++, col) =
          shape.inside(y, x) ? input[shape.in_at(pixel.image, c, y, x)] : 0;
    }
  }
}

// Copies the product, which is filters x pixels, to the output, which is images x filters x pixels.
__global__ void scatter_output_kernel(Shape shape, Matrix product, int64_t first_pixel,
                                      float* output) {
  const int col = blockIdx.x * blockDim.x + threadIdx.x, filter = ladder::block_row();
  if (col >= product.cols || first_pixel + col >= shape.get_pixel_count() ||
      filter >= shape.filters)
    return;
  const OutputPixel pixel(shape, first_pixel + col);
  output[shape.out_at(pixel.image, filter, pixel.y, pixel.x)] =
      *product.get_element_pointer(filter, col);
}

// Rows of a multiple of four floats let the GEMM use 16-byte accesses.
constexpr int kRowAlignment = 4;

int64_t get_chunk_count(const Job& job) {
  constexpr double kMebibyte = 1 << 20;
  const double max_bytes = std::min(ladder::get_free_device_bytes() / 2.0,
                                    std::stoi(job.settings.at("workspace")) * kMebibyte);
  const double bytes_per_pixel =
      sizeof(float) * (double(job.shape.get_reduction_size()) + job.shape.filters);
  const int64_t max_pixels =
      std::clamp<int64_t>(max_bytes / bytes_per_pixel, kRowAlignment, ladder::kMaxExtent);
  return ladder::ceil_div(job.shape.get_pixel_count(), max_pixels / kRowAlignment * kRowAlignment);
}

class Im2colSolver : public ladder::Solver {
 public:
  explicit Im2colSolver(const Job& job)
      : job_(job),
        chunk_count_(get_chunk_count(job)),
        is_product_the_output_(job.shape.batch == 1 && chunk_count_ == 1) {
    const int filter_count = job.shape.filters, reduction_size = job.shape.get_reduction_size();
    const int pixel_count = ladder::ceil_div(job.shape.get_pixel_count(), chunk_count_);
    const int leading_dimension = ladder::round_up(pixel_count, kRowAlignment);
    const int column_count = is_product_the_output_ ? pixel_count : leading_dimension;
    gemm_plan_ = std::make_unique<ladder::gemm::SimtPlan>(
        ladder::gemm::Shape{.m = filter_count, .n = column_count, .k = reduction_size});

    const auto columns = layout_.add_array<float>(size_t(reduction_size) * leading_dimension);
    const auto product =
        layout_.add_array<float>(is_product_the_output_ ? 0 : size_t(filter_count) * column_count);
    const auto gemm_workspace = layout_.add_array<std::byte>(gemm_plan_->get_workspace_bytes());
    workspace_ = ladder::allocate_device(layout_.get_total_bytes());
    // The GEMM also reads the columns past the last pixel, which im2col_kernel does not write.
    CUDA_CHECK(cudaMemset(workspace_.get(), 0, layout_.get_total_bytes()));
    columns_ = {columns.get(workspace_.get()), reduction_size, column_count, leading_dimension};
    product_ = {is_product_the_output_ ? job.out : product.get(workspace_.get()), filter_count,
                column_count, column_count};
    gemm_workspace_ = gemm_workspace.get(workspace_.get());
  }

  void launch() override {
    const Shape& shape = job_.shape;
    const dim3 block(256);
    for (int64_t first_pixel = 0; first_pixel < shape.get_pixel_count();
         first_pixel += columns_.cols) {
      im2col_kernel<<<ladder::grid_for(columns_.cols, shape.channels, block), block>>>(
          shape, job_.in, first_pixel, columns_);
      gemm_plan_->launch({.a = job_.weights,
                          .lda = shape.get_reduction_size(),
                          .b = columns_.data,
                          .ldb = columns_.leading_dimension,
                          .c = product_.data,
                          .ldc = product_.leading_dimension},
                         gemm_workspace_, cudaStream_t{});
      if (is_product_the_output_) return;
      scatter_output_kernel<<<ladder::grid_for(product_.cols, shape.filters, block), block>>>(
          shape, product_, first_pixel, job_.out);
    }
  }

  std::string get_code_path() override { return std::to_string(chunk_count_) + " chunk(s)"; }
  std::optional<size_t> get_workspace_bytes() override { return layout_.get_total_bytes(); }

 private:
  Job job_;
  int64_t chunk_count_;
  bool is_product_the_output_;
  std::unique_ptr<ladder::gemm::SimtPlan> gemm_plan_;
  ladder::WorkspaceLayout layout_;
  std::shared_ptr<void> workspace_;
  Matrix columns_, product_;
  void* gemm_workspace_;
};

int main(int argc, char** argv) {
  const auto workspace = ladder::make_integer_setting(
      "workspace", "the maximum size of the im2col matrix, in MiB", 4096, 1 << 20);
  return ladder::on_gpu<Job, Im2colSolver>().with(workspace).run(argc, argv);
}
