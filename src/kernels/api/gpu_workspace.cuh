// The device memory that a handle's plans share, and the order of its uses across streams.
#pragma once

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "kernels/cuda/resources.cuh"

namespace ladder::api {

// The stream of one call, and its capture sequence if it is being captured into a graph.
struct StreamState {
  cudaStream_t stream;
  std::optional<unsigned long long> capture_id;
};

// A plan's address and its cache's construction count, because a new plan can reuse an address.
using PlanId = std::pair<const void*, uint64_t>;

// The methods need the workspace's device to be current, and the thread's capture mode to be relaxed.
class GpuWorkspace {
 public:
  ~GpuWorkspace();

  // Returns at least `bytes` of memory. Work that is then queued on the stream runs after all
  // earlier uses. end_use() must follow that work.
  void* begin_use(size_t bytes, const StreamState& state);
  void end_use(const StreamState& state, PlanId plan_id);

  // Call once for each use. Returns whether the memory still holds what that plan's prepare_workspace() wrote. Once a graph refers
  // to the memory this is unknown, because the library does not see the graph's launches.
  bool claim_prepared_state(PlanId plan_id) {
    return std::exchange(last_plan_id_, {}) == plan_id && !is_captured_;
  }

  // Stream handles cannot be compared instead, because a destroyed stream's address is reused.
  void notify_stream_change() { has_stream_changed_ = true; }

 private:
  void grow_memory(size_t bytes, bool is_capturing);

  std::shared_ptr<void> memory_;
  size_t capacity_bytes_ = 0;
  bool is_captured_ = false;                           // a graph may refer to memory_
  std::vector<std::shared_ptr<void>> retired_memory_;  // outgrown, and kept for such graphs

  // The events are recorded after each use, because its stream may not exist at the next one. An
  // event that was recorded in a capture is valid only within that capture.
  Event executed_use_event_, captured_use_event_;
  StreamState last_captured_use_{};
  bool has_stream_changed_ = false;
  PlanId last_plan_id_{};
};

}  // namespace ladder::api
