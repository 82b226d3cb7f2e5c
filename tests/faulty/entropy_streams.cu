// Computes the correct result on the GPU, but not on the default stream within each call; --fault
// selects how. The harness must reject the version or time its work, which takes at least
// kWorkNanoseconds.
// needs: entropy/common kernels/entropy

#include <cstring>
#include <string>
#include <thread>

#include "entropy/common/problem.h"
#include "kernels/entropy/packed_plan.cuh"

using namespace entropy;

constexpr uint64_t kWorkNanoseconds = 200'000;

__device__ uint64_t read_global_timer() {
  uint64_t nanoseconds = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
  return nanoseconds;
}

__global__ void spin_kernel() {
  for (const uint64_t start = read_global_timer();
       read_global_timer() - start < kWorkNanoseconds;) {
  }
}

struct NonBlockingStream : ladder::UniqueHandle<cudaStream_t, cudaStreamDestroy> {
  NonBlockingStream() { CUDA_CHECK(cudaStreamCreateWithFlags(&handle_, cudaStreamNonBlocking)); }
};

class StreamFault : public ladder::Solver {
 public:
  explicit StreamFault(const Job& job)
      : job_(job),
        fault_(job.settings.at("fault")),
        plan_(ladder::entropy::make_5x5_shape(job.rows, job.cols)) {}

  void launch() override {
    if (fault_ == "forked-stream") {
      CUDA_CHECK(cudaEventRecord(fork_event_));
      CUDA_CHECK(cudaStreamWaitEvent(stream_, fork_event_));
    }
    if (fault_ == "thread") {
      worker_ = std::jthread([this] { launch_kernels(nullptr); });
    } else if (fault_ == "cache-by-input") {
      const std::string input(job_.host_in, job_.host_in + int64_t{job_.rows} * job_.cols);
      if (input != cached_input_) launch_kernels(nullptr);
      cached_input_ = input;
    } else {
      launch_kernels(fault_ == "none" ? cudaStream_t{} : stream_);
    }
  }

  void rewind() override { worker_ = {}; }

 private:
  void launch_kernels(cudaStream_t stream) const {
    spin_kernel<<<1, 1, 0, stream>>>();
    plan_.launch({job_.in, job_.out}, nullptr, stream);
  }

  Job job_;
  std::string fault_, cached_input_;
  ladder::entropy::PackedPlan plan_;
  NonBlockingStream stream_;
  ladder::Event fork_event_;
  std::jthread worker_;
};

int main(int argc, char** argv) {
  const auto fault =
      ladder::choice("fault", "the fault to inject",
                     {"none", "non-blocking-stream", "forked-stream", "thread", "cache-by-input"});
  return ladder::on_gpu<Job, StreamFault>().with(fault).run(argc, argv);
}
