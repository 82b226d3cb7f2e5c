// The GPU kernel for any window and any number of symbols. Each thread slides one histogram down a
// part of a column.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <string>

#include "kernels/entropy/heuristics.h"
#include "kernels/entropy/task.h"
#include "kernels/entropy/window.h"
#include "kernels/support/workspace.h"

namespace ladder::entropy {

// With more symbols, the workspace holds the histograms of too few threads to occupy a GPU.
constexpr uint32_t kMaxGpuSymbolCount = 1 << 17;

// Symbol is uint8_t, uint16_t, uint32_t or MaskedUint4.
template <class Symbol>
class SlidingGpuPlan {
 public:
  SlidingGpuPlan(const Window& window, const TaskShape& shape);

  size_t get_workspace_bytes() const { return layout_.get_total_bytes(); }
  std::string get_code_path() const {
    return shared_bytes_ > 0 ? "sliding (shared memory)" : "sliding (global memory)";
  }
  void prepare_workspace(void* workspace, cudaStream_t stream) const;
  void launch(const Task<Symbol>& task, void* workspace, cudaStream_t stream) const;

 private:
  Window window_;
  void (*kernel_)(Task<Symbol>, Window, int, const int64_t*, const int32_t*, uint32_t*);
  int run_height_;
  unsigned block_count_;
  size_t shared_bytes_, global_histogram_bytes_;  // one of them is 0
  WorkspaceLayout layout_;
  WorkspaceArray<int64_t> totals_;
  WorkspaceArray<int32_t> increments_;
  WorkspaceArray<uint32_t> global_histograms_;
};

}  // namespace ladder::entropy
