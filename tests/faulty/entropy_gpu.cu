// A GPU version with the deliberate fault that --fault selects.
// needs: entropy/common kernels/entropy

#include <cmath>
#include <string>

#include "entropy/common/problem.h"
#include "kernels/entropy/packed_plan.cuh"

using namespace entropy;

__global__ void empty_kernel() {}

class FaultyPipeline : public ladder::Pipeline {
 public:
  explicit FaultyPipeline(const Job& job)
      : job_(job),
        fault_(job.settings.at("fault")),
        plan_(ladder::entropy::make_5x5_shape(job.rows, job.cols)) {}

  void launch() override {
    if (++launch_count_ > 1 && fault_ == "first-call-only") return;
    if (fault_ == "early-return" && !std::isnan(ladder::copy_to_host(job_.out, 1)[0])) return;
    const int row_count = fault_ == "rounded-down" ? job_.rows / 8 * 8 : job_.rows;
    if (row_count > 0) plan_.launch_rows({job_.in, job_.out}, 0, row_count, cudaStream_t{});
    if (fault_ == "bad-launch") empty_kernel<<<1, 2048>>>();
    const size_t pixel_count = size_t(job_.rows) * job_.cols;
    if (fault_ == "modifies-input") CUDA_CHECK(cudaMemsetAsync(job_.upload_to, 0, pixel_count));
    if (fault_ == "writes-before") CUDA_CHECK(cudaMemsetAsync(job_.out - 2, 0, sizeof(float)));
    if (fault_ == "writes-past")
      CUDA_CHECK(cudaMemsetAsync(job_.out + pixel_count + 3, 0, sizeof(float)));
  }

  void launch_with_copies() override {
    const size_t pixel_count = size_t(job_.rows) * job_.cols;
    if (fault_ == "early-return-with-copies" && !std::isnan(job_.host_out[0])) return;
    if (fault_ != "no-upload")
      CUDA_CHECK(cudaMemcpy(job_.upload_to, job_.host_in, pixel_count, cudaMemcpyDefault));
    launch();
    if (fault_ != "no-download")
      CUDA_CHECK(
          cudaMemcpy(job_.host_out, job_.out, pixel_count * sizeof(float), cudaMemcpyDefault));
  }

 private:
  Job job_;
  std::string fault_;
  ladder::entropy::PackedPlan plan_;
  int launch_count_ = 0;
};

int main(int argc, char** argv) {
  const auto fault = ladder::choice("fault", "the fault to inject",
                                    {"none", "rounded-down", "first-call-only", "no-upload",
                                     "no-download", "bad-launch", "modifies-input", "writes-before",
                                     "writes-past", "early-return", "early-return-with-copies"});
  return ladder::on_gpu<Job, FaultyPipeline>().with(fault).run(argc, argv);
}
