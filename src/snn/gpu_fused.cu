// The tuned path: the entire network in one kernel, on the tensor cores, with spikes as bits.
//
// Builds on:  gpu_fused_layers
// Bottleneck: Potentials and spikes go through global memory as floats, and conv1, which is most
//             of the arithmetic, is repeated at every time step.
// Change:     A block takes 16 images from bytes to classes, and computes conv1 once. Pixels and
//             spikes are exact in float16, so tensor cores with split weights keep float32's
//             accuracy. The kernel is in kernels/snn/gpu_plan.cu.
// Threads:    A warp computes conv1 and conv2 for four of conv2's 16 output pixels, and then a
//             quarter of each hidden dense layer.
// Memory:     Pixels and spike bits in shared memory, potentials in registers. In an end-to-end run
//             the blocks read their images directly from pinned host memory (zero-copy), so the
//             transfers of some blocks overlap the arithmetic of others.
// needs: kernels/snn sm_75 zlib

#include "kernels/snn/gpu_plan.cuh"
#include "snn/common/problem.h"

using namespace snn;

class FusedPipeline : public ladder::Pipeline {
 public:
  explicit FusedPipeline(const Job& job)
      : job_(job.main_network_only()),
        plan_({.image_count = job.count, .step_count = job.steps}),
        weights_(job.network.layers) {}

  void launch() override { launch_plan(job_.images, job_.classes); }
  void launch_with_copies() override { launch_plan(job_.host_images, job_.host_classes); }

 private:
  void launch_plan(const uint8_t* images, uint8_t* classes) const {
    plan_.launch({weights_.get(), images, classes}, /*workspace=*/nullptr, cudaStream_t{});
  }

  Job job_;
  GpuPlan plan_;
  PackedWeights weights_;
};

int main(int argc, char** argv) { return ladder::on_gpu<Job, FusedPipeline>().run(argc, argv); }
