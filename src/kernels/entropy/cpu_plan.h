// Local entropy on the CPU, with the fastest kernel for the shape.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "kernels/entropy/shape.h"
#include "kernels/entropy/sliding_cpu_plan.h"

namespace ladder::entropy {

class CpuPlan {
 public:
  // Throws InvalidArgumentError.
  explicit CpuPlan(const Shape& shape);

  size_t get_workspace_bytes() const {
    return sliding_plan_ ? sliding_plan_->get_workspace_bytes() : 0;
  }
  std::string get_code_path() const { return sliding_plan_ ? "sliding" : "simd"; }
  void launch(const Arguments& arguments, void* workspace) const;

 private:
  Shape shape_;
  int max_thread_count_;
  std::optional<SlidingCpuPlan> sliding_plan_;  // empty if the SIMD kernel supports the shape
};

}  // namespace ladder::entropy
