// CUB's DeviceRadixSort::SortKeys: the peer of the GPU versions.
//
// Builds on:  nothing
// Change:     One library call. Called with a null workspace, it returns the required size.
// Threads:    Selected by the library.
// Memory:     Selected by the library.

#include <cub/device/device_radix_sort.cuh>

#include "sort/common/problem.h"

using namespace sort;

class CubSort : public ladder::Solver {
 public:
  explicit CubSort(const Job& job) : job_(job) {
    launch();
    workspace_ = ladder::allocate_device(workspace_bytes_);
  }

  // CUB selects its tuning by the type of the count, so pass 32 bits if n fits.
  void launch() override { job_.n <= INT32_MAX ? sort_keys(int32_t(job_.n)) : sort_keys(job_.n); }

 private:
  template <class Count>
  void sort_keys(Count n) {
    CUDA_CHECK(
        cub::DeviceRadixSort::SortKeys(workspace_.get(), workspace_bytes_, job_.in, job_.out, n));
  }

  Job job_;
  size_t workspace_bytes_ = 0;
  std::shared_ptr<void> workspace_;
};

int main(int argc, char** argv) { return ladder::on_gpu<Job, CubSort>().run(argc, argv); }
