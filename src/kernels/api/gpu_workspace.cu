#include "kernels/api/gpu_workspace.cuh"

#include <algorithm>

namespace ladder::api {

GpuWorkspace::~GpuWorkspace() { cudaEventSynchronize(executed_use_event_); }

void* GpuWorkspace::begin_use(size_t bytes, const StreamState& state) {
  const bool is_capturing = state.capture_id.has_value();
  if (bytes > capacity_bytes_) grow_memory(bytes, is_capturing);
  if (has_stream_changed_) {
    // A captured stream cannot depend on work outside its capture, so the host waits instead.
    CUDA_CHECK(is_capturing ? cudaEventSynchronize(executed_use_event_)
                            : cudaStreamWaitEvent(state.stream, executed_use_event_));
    has_stream_changed_ = false;
  }
  if (is_capturing) {
    is_captured_ = true;
    // Without this edge, uses on two streams of one capture would be parallel branches of the graph.
    if (state.capture_id == last_captured_use_.capture_id &&
        state.stream != last_captured_use_.stream) {
      CUDA_CHECK(cudaStreamWaitEvent(state.stream, captured_use_event_));
    }
  }
  return memory_.get();
}

void GpuWorkspace::end_use(const StreamState& state, PlanId plan_id) {
  last_plan_id_ = plan_id;
  if (state.capture_id) {
    CUDA_CHECK(cudaEventRecord(captured_use_event_, state.stream));
    last_captured_use_ = state;
  } else {
    CUDA_CHECK(cudaEventRecord(executed_use_event_, state.stream));
  }
}

void GpuWorkspace::grow_memory(size_t bytes, bool is_capturing) {
  // cudaFree may synchronize the device, which a capture does not allow.
  if (is_captured_ || is_capturing) {
    // Geometric growth bounds the retired memory to twice the current capacity, if memory allows.
    const size_t grown_bytes = capacity_bytes_ + capacity_bytes_ / 2;
    if (grown_bytes < get_free_device_bytes() / 2) bytes = std::max(bytes, grown_bytes);
    retired_memory_.push_back(memory_);
  } else {
    CUDA_CHECK(cudaEventSynchronize(executed_use_event_));
  }
  memory_.reset();
  capacity_bytes_ = 0;
  is_captured_ = false;
  last_plan_id_ = {};
  memory_ = allocate_device(bytes);
  capacity_bytes_ = bytes;
}

}  // namespace ladder::api
