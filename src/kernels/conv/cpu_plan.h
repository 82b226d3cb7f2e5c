// Direct convolution with OpenMP threads over the output rows, and SIMD along each row.
#pragma once

#include <cstddef>

#include "kernels/conv/shape.h"

namespace ladder::conv {

class CpuPlan {
 public:
  explicit CpuPlan(const Shape& shape);

  size_t get_workspace_bytes() const { return 0; }
  void launch(const Arguments& arguments, void* workspace) const;

 private:
  Shape shape_;
  int thread_count_;
};

}  // namespace ladder::conv
