// Runs the CUDA plans on a handle's device and stream.
#include <optional>

#include "kernels/api/context.h"
#include "kernels/api/gpu_workspace.cuh"
#include "kernels/conv/gpu_plan.cuh"
#include "kernels/entropy/gpu_plan.cuh"
#include "kernels/gemm/gpu_plan.cuh"
#include "kernels/sort/gpu_plan.cuh"

namespace ladder::api {
namespace {

// For its lifetime, makes a device current and relaxes the thread's capture mode, so that plans and
// workspaces can be created during a capture. It does not throw, because a destructor uses it.
class DeviceScope {
 public:
  explicit DeviceScope(int device_index) {
    has_exchanged_mode_ = cudaThreadExchangeStreamCaptureMode(&capture_mode_) == cudaSuccess;
    int current_index = 0;
    status_ = cudaGetDevice(&current_index);
    if (status_ != cudaSuccess || current_index == device_index) return;
    status_ = cudaSetDevice(device_index);
    previous_index_ = current_index;
  }
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope() {
    if (previous_index_) cudaSetDevice(*previous_index_);
    if (has_exchanged_mode_) cudaThreadExchangeStreamCaptureMode(&capture_mode_);
  }

  // Also clears this thread's last CUDA error, which a launch check would otherwise report.
  void check_status() const {
    check_cuda(status_, "cannot make the handle's device current");
    cudaGetLastError();
  }

 private:
  cudaStreamCaptureMode capture_mode_ = cudaStreamCaptureModeRelaxed;
  bool has_exchanged_mode_;
  cudaError_t status_;
  std::optional<int> previous_index_;
};

StreamState query_stream_state(cudaStream_t stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  unsigned long long capture_id = 0;
  check_cuda(cudaStreamGetCaptureInfo(stream, &status, &capture_id),
             "cannot use the handle's stream");
  if (status == cudaStreamCaptureStatusNone) return {stream, std::nullopt};
  return {stream, capture_id};
}

// A kernel that reads pageable host memory would fault, and make the CUDA context unusable.
void validate_device_pointer(const ArrayArgument& array, int device_index) {
  if (array.is_empty()) return;
  cudaPointerAttributes attributes{};
  CUDA_CHECK(cudaPointerGetAttributes(&attributes, array.pointer));
  if (attributes.type == cudaMemoryTypeUnregistered) {
    throw InvalidArgumentError(
        format_text("%s must be in the memory of GPU %d, got %p, which CUDA did not allocate",
                    array.name, device_index, array.pointer));
  }
  if (attributes.type == cudaMemoryTypeDevice && attributes.device != device_index &&
      !attributes.devicePointer) {
    throw InvalidArgumentError(format_text("%s must be in the memory of GPU %d, got %p on GPU %d",
                                           array.name, device_index, array.pointer,
                                           attributes.device));
  }
}

class GpuBackend {
 public:
  using GemmPlan = gemm::GpuPlan;
  using ConvPlan = conv::GpuPlan;
  using SortPlan = sort::GpuPlan;
  using EntropyPlan = entropy::GpuPlan;

  explicit GpuBackend(int device_index) : device_index_(device_index) {
    const DeviceScope scope(device_index);
    scope.check_status();
    require_compatible_gpu();
    workspace_ = std::make_unique<GpuWorkspace>();
  }

  ~GpuBackend() {
    const DeviceScope scope(device_index_);
    workspace_.reset();
  }

  void set_stream(void* cuda_stream) {
    stream_ = static_cast<cudaStream_t>(cuda_stream);
    workspace_->notify_stream_change();
  }

  void launch_plan(auto& plans, const auto& shape, const auto& arguments, ArrayArguments arrays) {
    const DeviceScope scope(device_index_);
    scope.check_status();
    const StreamState state = query_stream_state(stream_);
    // Memory that a graph allocates is not mapped during its capture.
    if (!state.capture_id) {
      for (const ArrayArgument& array : arrays) validate_device_pointer(array, device_index_);
    }
    const auto& plan = plans.get_plan(shape, /*thread_count=*/0);
    const size_t workspace_bytes = plan.get_workspace_bytes();
    void* workspace = workspace_bytes ? workspace_->begin_use(workspace_bytes, state) : nullptr;
    const PlanId plan_id{&plan, plans.get_construction_count()};
    try {
      if (workspace && !workspace_->claim_prepared_state(plan_id)) {
        prepare_workspace(plan, workspace, stream_);
        check_launch();
      }
      plan.launch(arguments, workspace, stream_);
      check_launch();
    } catch (...) {
      if (workspace) workspace_->end_use(state, {});  // some kernels may have been queued
      throw;
    }
    if (workspace) workspace_->end_use(state, plan_id);
  }

 private:
  int device_index_;
  cudaStream_t stream_ = nullptr;
  std::unique_ptr<GpuWorkspace> workspace_;  // created and destroyed within a DeviceScope
};

}  // namespace

std::unique_ptr<Context> make_gpu_context(int device_index) try {
  validate_range("device_index", device_index, -1, get_gpu_count() - 1);
  return std::make_unique<BackendContext<GpuBackend>>(device_index);
} catch (const UnsupportedCaseError& error) {
  throw UnsupportedCaseError(format_text("device_index is %d: %s", device_index, error.what()));
}

}  // namespace ladder::api
