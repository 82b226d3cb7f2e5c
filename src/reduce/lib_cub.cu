// CUB's DeviceReduce::Sum: the peer of the GPU versions.
//
// Builds on:  nothing
// Change:     One library call. Called with a null workspace, it returns the required size.
// Threads:    Selected by the library.
// Memory:     Selected by the library.

#include <cub/device/device_reduce.cuh>

#include "reduce/common/problem.h"

using namespace reduce;

class CubReduce : public ladder::Solver {
 public:
  explicit CubReduce(const Job& job) : job_(job) {
    launch();
    workspace_ = ladder::allocate_device(workspace_bytes_);
  }

  // CUB selects its tuning by the type of the count, so pass 32 bits if n fits.
  void launch() override {
    job_.n <= INT32_MAX ? compute_sum(int32_t(job_.n)) : compute_sum(job_.n);
  }

 private:
  template <class Count>
  void compute_sum(Count n) {
    CUDA_CHECK(cub::DeviceReduce::Sum(workspace_.get(), workspace_bytes_, job_.in, job_.out, n));
  }

  Job job_;
  size_t workspace_bytes_ = 0;
  std::shared_ptr<void> workspace_;
};

int main(int argc, char** argv) { return ladder::on_gpu<Job, CubReduce>().run(argc, argv); }
