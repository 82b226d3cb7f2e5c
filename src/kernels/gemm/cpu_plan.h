// Float32 GEMM on the CPU: packed, blocked for each cache level, vectorized and threaded.
#pragma once

#include "kernels/gemm/shape.h"
#include "kernels/support/workspace.h"

namespace ladder::gemm {

struct MicropanelA;
struct MicropanelB;

// If k is 0, the plan computes C = beta C, and reads neither A nor B.
class CpuPlan {
 public:
  explicit CpuPlan(const Shape& shape);

  size_t get_workspace_bytes() const { return layout_.get_total_bytes(); }
  void launch(const Arguments& arguments, void* workspace) const;

 private:
  Shape shape_;
  int thread_count_;
  WorkspaceLayout layout_;
  WorkspaceArray<MicropanelA> packed_a_;
  WorkspaceArray<MicropanelB> packed_b_;
};

}  // namespace ladder::gemm
