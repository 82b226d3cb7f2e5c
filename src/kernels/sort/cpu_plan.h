// The CPU sort: OpenMP threads partition the keys by their most significant digit (msd_partition.h),
// recursively, until each bucket can be sorted in one core's cache (lsd_sort.h).
#pragma once

#include <cstddef>

#include "kernels/sort/key_codec.h"
#include "kernels/sort/shape.h"
#include "kernels/support/workspace.h"

namespace ladder::sort {

struct ThreadScratch;

class CpuPlan {
 public:
  explicit CpuPlan(const Shape& shape);

  size_t get_workspace_bytes() const { return layout_.get_total_bytes(); }
  void launch(const Arguments& arguments, void* workspace) const;

 private:
  Shape shape_;
  int thread_count_;
  WorkspaceLayout layout_;
  WorkspaceArray<Key> alternate_buffer_;
  WorkspaceArray<ThreadScratch> thread_scratch_;
};

}  // namespace ladder::sort
