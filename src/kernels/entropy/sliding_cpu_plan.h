// The CPU kernel for any window and any number of symbols. Each thread copies a tile of the input
// with its halo, and slides one histogram along each line of it.
#pragma once

#include <cstdint>

#include "kernels/entropy/fixed_point.h"
#include "kernels/entropy/heuristics.h"
#include "kernels/entropy/task.h"
#include "kernels/support/workspace.h"

namespace ladder::entropy {

class SlidingCpuPlan {
 public:
  SlidingCpuPlan(const Window& window, const TaskShape& shape);

  size_t get_workspace_bytes() const {
    return tiling_.thread_count * thread_layout_.get_total_bytes();
  }

  // Symbol is uint8_t, uint16_t, uint32_t or MaskedUint4.
  template <class Symbol>
  void launch(const Task<Symbol>& task, void* workspace) const;

 private:
  struct Axis;

  template <class Symbol>
  void load_tile(const Task<Symbol>& task, const Axis& outer, const Axis& inner,
                 uint32_t* tile) const;
  void filter_line(const uint32_t* window_top, int64_t tile_stride, const Axis& inner,
                   uint32_t missing_symbol, uint16_t* __restrict counts, float* output) const;

  Window window_;
  Tables tables_;
  SlidingTiling tiling_;
  WorkspaceLayout thread_layout_;  // one thread's part of the workspace
  WorkspaceArray<uint32_t> tile_;
  WorkspaceArray<uint16_t> counts_;
};

}  // namespace ladder::entropy
