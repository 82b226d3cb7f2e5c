// Every tuned kernel is a plan: a class that is constructed once from a shape, and then has
//
//   size_t get_workspace_bytes() const;
//   void launch(const Arguments&, void* workspace, cudaStream_t) const;   (no stream on the CPU)
//
// A plan owns no arrays, and a launch neither allocates nor synchronizes. The workspace is scratch
// memory that other plans share, so its contents are undefined at the start of a launch, except for
// what the optional member
//
//   void prepare_workspace(void* workspace, cudaStream_t) const;
//
// writes: tables and zeroed counters, which do not depend on the input. A launch requires and
// preserves them, so it is called again only after something else has written to the workspace.
#pragma once

#include <cstddef>

#include "kernels/support/rounding.h"

namespace ladder {

constexpr size_t kWorkspaceAlignment = 256;

// Calls the plan's prepare_workspace(), if it has one.
void prepare_workspace(const auto& plan, void* workspace, const auto& stream) {
  if constexpr (requires { plan.prepare_workspace(workspace, stream); })
    plan.prepare_workspace(workspace, stream);
}

// The position of one array within a workspace.
template <class T>
struct WorkspaceArray {
  size_t byte_offset = 0;

  T* get(void* workspace) const {
    return reinterpret_cast<T*>(static_cast<std::byte*>(workspace) + byte_offset);
  }
};

// Divides a workspace into aligned arrays.
class WorkspaceLayout {
 public:
  template <class T>
  WorkspaceArray<T> add_array(size_t element_count) {
    const WorkspaceArray<T> array{total_bytes_};
    total_bytes_ += round_up(int64_t(element_count * sizeof(T)), kWorkspaceAlignment);
    return array;
  }

  size_t get_total_bytes() const { return total_bytes_; }

 private:
  size_t total_bytes_ = 0;
};

}  // namespace ladder
