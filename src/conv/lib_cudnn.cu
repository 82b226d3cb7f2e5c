// cuDNN's fastest algorithm in true float32: the peer of the GPU versions.
//
// Builds on:  nothing
// Change:     One library call. Each algorithm is timed in both layouts, NCHW and NHWC, and the
//             fastest one that passes verification is used. The layout conversion is not timed.
// Threads:    Selected by the library.
// Memory:     Selected by the library, with a workspace of up to half the free memory.
// needs: cudnn

// The descriptor API is deprecated in cuDNN 9, but it is the only one that names the algorithms.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#include <cudnn.h>

#include <algorithm>
#include <climits>
#include <vector>

#include "conv/common/problem.h"
#include "harness/sampling.h"

using namespace conv;

#define CUDNN_CHECK(call) check_cudnn(call, #call)

void check_cudnn(cudnnStatus_t status, const char* operation) {
  if (status == CUDNN_STATUS_SUCCESS) return;
  throw std::runtime_error(ladder::format_text("%s: %s", operation, cudnnGetErrorString(status)));
}

template <class Handle, auto Create, auto Destroy>
struct CudnnObject : ladder::UniqueHandle<Handle, Destroy> {
  CudnnObject() { CUDNN_CHECK(Create(&this->handle_)); }
};
using CudnnHandle = CudnnObject<cudnnHandle_t, cudnnCreate, cudnnDestroy>;
using TensorDescriptor =
    CudnnObject<cudnnTensorDescriptor_t, cudnnCreateTensorDescriptor, cudnnDestroyTensorDescriptor>;
using FilterDescriptor =
    CudnnObject<cudnnFilterDescriptor_t, cudnnCreateFilterDescriptor, cudnnDestroyFilterDescriptor>;
using ConvolutionDescriptor =
    CudnnObject<cudnnConvolutionDescriptor_t, cudnnCreateConvolutionDescriptor,
                cudnnDestroyConvolutionDescriptor>;

// Initializing cuDNN is slow, so all cases share one handle, which is never destroyed.
cudnnHandle_t get_cudnn_handle() {
  static const CudnnHandle* const handle = new CudnnHandle;
  return *handle;
}

// The three arrays in one layout, with their descriptors.
struct Tensors {
  Tensors(const Shape& shape, cudnnTensorFormat_t layout, const ladder::conv::Arguments& pointers)
      : layout_name(layout == CUDNN_TENSOR_NCHW ? "NCHW" : "NHWC"), arrays(pointers) {
    CUDNN_CHECK(cudnnSetTensor4dDescriptor(input_descriptor, layout, CUDNN_DATA_FLOAT, shape.batch,
                                           shape.channels, shape.height, shape.width));
    CUDNN_CHECK(cudnnSetFilter4dDescriptor(filter_descriptor, CUDNN_DATA_FLOAT, layout,
                                           shape.filters, shape.channels, shape.kernel,
                                           shape.kernel));
    CUDNN_CHECK(cudnnSetTensor4dDescriptor(output_descriptor, layout, CUDNN_DATA_FLOAT, shape.batch,
                                           shape.filters, shape.out_height, shape.out_width));
  }

  const char* layout_name;
  ladder::conv::Arguments arrays;
  TensorDescriptor input_descriptor, output_descriptor;
  FilterDescriptor filter_descriptor;
};

__global__ void transpose_kernel(const float* source, float* destination, int64_t element_count,
                                 int64_t row_count, int64_t column_count) {
  const int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const int64_t index_in_matrix = i % (row_count * column_count);
  const int64_t row = index_in_matrix / column_count, column = index_in_matrix % column_count;
  if (i < element_count) destination[i - index_in_matrix + column * row_count + row] = source[i];
}

// A batched transpose, which converts between NCHW and NHWC.
void transpose_matrices(const float* source, float* destination, int64_t matrix_count,
                        int64_t row_count, int64_t column_count) {
  constexpr int kBlockThreads = 256;
  const int64_t element_count = matrix_count * row_count * column_count;
  transpose_kernel<<<ladder::blocks_for(element_count, kBlockThreads), kBlockThreads>>>(
      source, destination, element_count, row_count, column_count);
}

Shape require_supported_shape(const Shape& shape) {
  const int64_t element_count = std::max(shape.get_input_count(), shape.get_output_count());
  if (element_count <= INT_MAX) return shape;
  throw ladder::UnsupportedCaseError(ladder::format_text(
      "cuDNN's tensors have at most 2^31 elements, but this case needs %" PRId64, element_count));
}

class CudnnSolver : public ladder::Solver {
 public:
  explicit CudnnSolver(const Job& job) : job_(job), shape_(require_supported_shape(job.shape)) {
    CUDNN_CHECK(cudnnSetConvolution2dDescriptor(convolution_, shape_.pad, shape_.pad, shape_.stride,
                                                shape_.stride, 1, 1, CUDNN_CROSS_CORRELATION,
                                                CUDNN_DATA_FLOAT));
    CUDNN_CHECK(cudnnSetConvolutionMathType(convolution_, CUDNN_FMA_MATH));
    import_inputs();
    rank_candidates();
    if (candidates_.empty())
      throw ladder::UnsupportedCaseError("cuDNN has no algorithm for this case");
    workspace_ = ladder::allocate_device(get_selected().workspace_bytes);
  }

  void launch() override { CUDNN_CHECK(launch_candidate(get_selected())); }

  void import_inputs() override {
    transpose_matrices(job_.in, nhwc_input_.get(), shape_.batch, shape_.channels,
                       shape_.get_input_plane_size());
    transpose_matrices(job_.weights, nhwc_weights_.get(), shape_.filters, shape_.channels,
                       shape_.kernel * shape_.kernel);
  }

  // Also poisons the NHWC output, as the harness poisons the job's.
  void export_output() override {
    if (get_selected().tensors == &nhwc_) {
      transpose_matrices(nhwc_output_.get(), job_.out, shape_.batch, shape_.get_output_plane_size(),
                         shape_.filters);
    }
    CUDA_CHECK(
        cudaMemsetAsync(nhwc_output_.get(), 0xff, shape_.get_output_count() * sizeof(float)));
  }

  // Only FFT and Winograd may fail verification: the other algorithms just reorder the products.
  bool has_next_algorithm() const override {
    return get_selected().algorithm > CUDNN_CONVOLUTION_FWD_ALGO_DIRECT &&
           selected_index_ + 1 < candidates_.size();
  }

  void select_next_algorithm() override {
    ++selected_index_;
    workspace_ = ladder::allocate_device(get_selected().workspace_bytes);
  }

  std::string get_code_path() override {
    if (selected_index_ == 0) return format_candidate(get_selected());
    return ladder::format_text("%s; %s took %.3g ms but failed a check",
                               format_candidate(get_selected()).c_str(),
                               format_candidate(candidates_[0]).c_str(), candidates_[0].median_ms);
  }

  std::optional<size_t> get_workspace_bytes() override { return get_selected().workspace_bytes; }

 private:
  struct Candidate {
    const Tensors* tensors;
    cudnnConvolutionFwdAlgo_t algorithm;
    size_t workspace_bytes = 0;
    double median_ms = 0;
  };

  static std::string format_candidate(const Candidate& candidate) {
    constexpr const char* kAlgorithmNames[] = {
        "implicit GEMM", "implicit precomputed GEMM", "GEMM", "direct", "FFT", "tiled FFT",
        "Winograd",      "unfused Winograd"};
    return ladder::format_text("%s in %s", kAlgorithmNames[candidate.algorithm],
                               candidate.tensors->layout_name);
  }

  const Candidate& get_selected() const { return candidates_[selected_index_]; }

  cudnnStatus_t launch_candidate(const Candidate& candidate) const {
    const float alpha = 1, beta = 0;
    const Tensors& tensors = *candidate.tensors;
    return cudnnConvolutionForward(get_cudnn_handle(), &alpha, tensors.input_descriptor,
                                   tensors.arrays.input, tensors.filter_descriptor,
                                   tensors.arrays.weights, convolution_, candidate.algorithm,
                                   workspace_.get(), candidate.workspace_bytes, &beta,
                                   tensors.output_descriptor, tensors.arrays.output);
  }

  // Fills candidates_ with the supported algorithms and layouts, in ascending order of time.
  void rank_candidates() {
    constexpr double kSecondsPerCandidate = 0.005;
    const std::unique_ptr<ladder::Device> gpu = ladder::open_current_gpu();
    const size_t max_workspace_bytes = ladder::get_free_device_bytes() / 2;
    for (const Tensors* tensors : {&nchw_, &nhwc_}) {
      for (int i = 0; i < CUDNN_CONVOLUTION_FWD_ALGO_COUNT; ++i) {
        Candidate candidate{tensors, cudnnConvolutionFwdAlgo_t(i)};
        const cudnnStatus_t status = cudnnGetConvolutionForwardWorkspaceSize(
            get_cudnn_handle(), tensors->input_descriptor, tensors->filter_descriptor, convolution_,
            tensors->output_descriptor, candidate.algorithm, &candidate.workspace_bytes);
        if (status != CUDNN_STATUS_SUCCESS || candidate.workspace_bytes > max_workspace_bytes)
          continue;
        workspace_.reset();
        workspace_ = ladder::allocate_device(candidate.workspace_bytes);
        // This untimed launch also loads the algorithm's kernels.
        if (launch_candidate(candidate) != CUDNN_STATUS_SUCCESS) continue;
        const auto measure_ms = [&] {
          return gpu->measure_ms([&] { launch_candidate(candidate); });
        };
        candidate.median_ms = ladder::sample_timing(measure_ms, kSecondsPerCandidate).median;
        candidates_.push_back(candidate);
      }
    }
    workspace_.reset();
    std::ranges::sort(candidates_, {}, &Candidate::median_ms);
  }

  Job job_;
  Shape shape_;
  ladder::DeviceArray<float> nhwc_input_{size_t(shape_.get_input_count())};
  ladder::DeviceArray<float> nhwc_weights_{size_t(shape_.get_weight_count())};
  ladder::DeviceArray<float> nhwc_output_{size_t(shape_.get_output_count())};
  Tensors nchw_{shape_, CUDNN_TENSOR_NCHW, job_.get_arguments()};
  Tensors nhwc_{
      shape_, CUDNN_TENSOR_NHWC, {nhwc_input_.get(), nhwc_weights_.get(), nhwc_output_.get()}};
  ConvolutionDescriptor convolution_;
  std::shared_ptr<void> workspace_;
  std::vector<Candidate> candidates_;
  size_t selected_index_ = 0;
};

int main(int argc, char** argv) {
  return ladder::on_gpu<Job, CudnnSolver>().with_hard_cases().run(argc, argv);
}
