// A correct version that never uploads to the harness's device array. It throws if it is launched
// while that array is poisoned.
// needs: entropy/common kernels/entropy

#include "entropy/common/problem.h"
#include "kernels/entropy/packed_plan.cuh"

using namespace entropy;

class ZeroCopy : public ladder::Pipeline {
 public:
  explicit ZeroCopy(const Job& job)
      : job_(job), plan_(ladder::entropy::make_5x5_shape(job.rows, job.cols)) {}

  void launch() override {
    if (ladder::copy_to_host(job_.in, 1)[0] >= kLevels)
      throw std::runtime_error("launched on a poisoned input");
    plan_.launch({job_.in, job_.out}, nullptr, cudaStream_t{});
  }

  void launch_with_copies() override {
    plan_.launch({job_.host_in, job_.host_out}, nullptr, cudaStream_t{});
  }

 private:
  Job job_;
  ladder::entropy::PackedPlan plan_;
};

int main(int argc, char** argv) { return ladder::on_gpu<Job, ZeroCopy>().run(argc, argv); }
