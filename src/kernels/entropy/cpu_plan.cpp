#include "kernels/entropy/cpu_plan.h"

#include <omp.h>

#include "kernels/entropy/simd_kernel.h"

namespace ladder::entropy {

CpuPlan::CpuPlan(const Shape& shape) : shape_(shape), max_thread_count_(omp_get_max_threads()) {
  validate_shape(shape);
  if (!is_5x5_shape(shape))
    sliding_plan_.emplace(Window(shape.window_size, false), make_task_shape(shape));
}

void CpuPlan::launch(const Arguments& arguments, void* workspace) const {
  if (!sliding_plan_) {
    const auto* levels = static_cast<const uint8_t*>(arguments.input);
    simd::filter_image({levels, arguments.output, shape_.rows, shape_.cols}, max_thread_count_);
  } else if (shape_.bit_depth == 4) {
    sliding_plan_->launch(make_task<MaskedUint4>(shape_, arguments), workspace);
  } else if (shape_.bit_depth == 8) {
    sliding_plan_->launch(make_task<uint8_t>(shape_, arguments), workspace);
  } else {
    sliding_plan_->launch(make_task<uint16_t>(shape_, arguments), workspace);
  }
}

}  // namespace ladder::entropy
