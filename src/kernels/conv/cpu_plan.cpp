#include "kernels/conv/cpu_plan.h"

#include <omp.h>

#include <algorithm>

namespace ladder::conv {
namespace {

// The unit of work is a segment: consecutive outputs of one row, for a group of filters.
constexpr int kLongSegmentLength = 64, kShortSegmentLength = 16, kMaxSegmentFilters = 4;

// Returns the kLength inputs of `row` at x, x + stride, and so on. The result points into `row` if
// they are contiguous and in bounds, and otherwise to a zero-padded copy in `buffer`.
template <int kLength>
const float* gather_inputs(const Shape& shape, const float* row, int x, float* buffer) {
  const int64_t last_x = x + int64_t{kLength - 1} * shape.stride;
  if (x < 0 || last_x >= shape.width) {
    for (int64_t i = 0; i < kLength; ++i) {
      const int64_t input_x = x + i * shape.stride;
      buffer[i] = uint64_t(input_x) < uint64_t(shape.width) ? row[input_x] : 0;
    }
    return buffer;
  }
  const auto copy_strided = [&](int stride) {
    for (int i = 0; i < kLength; ++i) buffer[i] = row[x + i * stride];
    return buffer;
  };
  // With a constant stride, the compiler uses vector loads and shuffles.
  return shape.stride == 1   ? row + x
         : shape.stride == 2 ? copy_strided(2)
         : shape.stride == 3 ? copy_strided(3)
                             : copy_strided(shape.stride);
}

// `shape` is a copy, so that the compiler can prove that no store modifies it.
template <int kFilters, int kLength>
void convolve_segment(const Shape shape, const Arguments& arguments, int image, int first_filter,
                      int y, int x) {
  float sums[kFilters][kLength] = {}, buffer[kLength];
  for (int c = 0; c < shape.channels; ++c) {
    for (int dy = 0; dy < shape.kernel; ++dy) {
      if (!shape.inside(shape.origin(y) + dy, 0)) continue;
      const float* row = arguments.input + shape.in_at(image, c, shape.origin(y) + dy, 0);
      for (int dx = 0; dx < shape.kernel; ++dx) {
        const float* inputs = gather_inputs<kLength>(shape, row, shape.origin(x) + dx, buffer);
        for (int f = 0; f < kFilters; ++f) {
          const float weight = arguments.weights[shape.weight_at(first_filter + f, c, dy, dx)];
#pragma omp simd
          for (int i = 0; i < kLength; ++i) sums[f][i] += weight * inputs[i];
        }
      }
    }
  }
  for (int f = 0; f < kFilters; ++f) {
    std::copy_n(sums[f], std::min(kLength, shape.out_width - x),
                arguments.output + shape.out_at(image, first_filter + f, y, x));
  }
}

template <int kLength>
void convolve_segments(const Shape& shape, const Arguments& arguments, int thread_count) {
  constexpr decltype(&convolve_segment<1, kLength>) kFunctionsByFilterCount[kMaxSegmentFilters] = {
      convolve_segment<1, kLength>, convolve_segment<2, kLength>, convolve_segment<3, kLength>,
      convolve_segment<4, kLength>};
  // The 64-bit `image` makes the collapsed iteration count 64-bit too.
#pragma omp parallel for collapse(4) num_threads(thread_count)
  for (int64_t image = 0; image < shape.batch; ++image) {
    for (int y = 0; y < shape.out_height; ++y) {
      for (int x = 0; x < shape.out_width; x += kLength) {
        for (int filter = 0; filter < shape.filters; filter += kMaxSegmentFilters) {
          const int filter_count = std::min(kMaxSegmentFilters, shape.filters - filter);
          kFunctionsByFilterCount[filter_count - 1](shape, arguments, int(image), filter, y, x);
        }
      }
    }
  }
}

}  // namespace

CpuPlan::CpuPlan(const Shape& shape) : shape_(shape), thread_count_(omp_get_max_threads()) {}

void CpuPlan::launch(const Arguments& arguments, void* /*workspace*/) const {
  if (shape_.out_width > 2 * kShortSegmentLength) {
    convolve_segments<kLongSegmentLength>(shape_, arguments, thread_count_);
  } else {
    convolve_segments<kShortSegmentLength>(shape_, arguments, thread_count_);
  }
}

}  // namespace ladder::conv
