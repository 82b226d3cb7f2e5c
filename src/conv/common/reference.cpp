#include "conv/common/reference.h"

#include <algorithm>
#include <cmath>

#include "harness/comparison.h"
#include "harness/sums.h"
#include "harness/text.h"

namespace conv {
namespace {

using ladder::conv::Arguments;
using ladder::conv::Shape;

constexpr int kMaxSegmentLength = 256;
constexpr int64_t kSampledPlaneCount = 16, kSamplesPerPlane = 1024;
constexpr uint64_t kPlaneRandomStream = 100;

// The reference for `length` consecutive outputs of one row, from the element at `first_index`. It
// does not use Shape's index functions, so that an error in those fails verification.
struct ReferenceSegment {
  ReferenceSegment(const Shape& shape, const Arguments& arrays, int64_t first_index, int length) {
    const int64_t plane = first_index / shape.get_output_plane_size();
    const int64_t row = first_index % shape.get_output_plane_size() / shape.out_width;
    const int64_t image = plane / shape.filters, filter = plane % shape.filters;
    const int64_t top = row * shape.stride - shape.pad;
    const int64_t left = first_index % shape.out_width * shape.stride - shape.pad;
    std::fill_n(values, length, 0.0);
    std::fill_n(magnitudes, length, 0.0);
    for (int dx = 0; dx < shape.kernel; ++dx) {
      int64_t begin = 0, end = length;
      while (begin < end && left + dx + begin * shape.stride < 0) ++begin;
      while (begin < end && left + dx + (end - 1) * shape.stride >= shape.width) --end;
      for (int c = 0; c < shape.channels; ++c) {
        for (int dy = 0; dy < shape.kernel; ++dy) {
          if (top + dy < 0 || top + dy >= shape.height) continue;
          const int64_t weight_index =
              ((filter * shape.channels + c) * shape.kernel + dy) * shape.kernel + dx;
          const int64_t input_index =
              ((image * shape.channels + c) * shape.height + top + dy) * shape.width + left + dx;
          const double weight = arrays.weights[weight_index];
          for (int64_t i = begin; i < end; ++i) {
            const double product = weight * arrays.input[input_index + i * shape.stride];
            values[i] += product;
            magnitudes[i] += std::abs(product);
          }
        }
      }
    }
  }

  double values[kMaxSegmentLength], magnitudes[kMaxSegmentLength];
};

void compare_segment(const Shape& shape, const Arguments& arrays, int64_t first_index, int length,
                     ladder::SumErrors& errors) {
  const ReferenceSegment expected(shape, arrays, first_index, length);
  ladder::SumErrors segment_errors = errors.make_empty();
  for (int i = 0; i < length; ++i) {
    segment_errors.add_element(arrays.output[first_index + i],
                               {expected.values[i], expected.magnitudes[i]}, first_index + i);
  }
  errors.merge_with(segment_errors);
}

ladder::SumErrors compare_all(const Shape& shape, const Arguments& arrays) {
  const int64_t row_count = shape.get_output_count() / shape.out_width;
  const int64_t segments_per_row = ladder::ceil_div(shape.out_width, kMaxSegmentLength);
  ladder::SumErrors errors(shape.get_reduction_size());
#pragma omp parallel for reduction(merge : errors)
  for (int64_t segment = 0; segment < row_count * segments_per_row; ++segment) {
    const int x = int(segment % segments_per_row) * kMaxSegmentLength;
    compare_segment(shape, arrays, segment / segments_per_row * shape.out_width + x,
                    std::min(kMaxSegmentLength, shape.out_width - x), errors);
  }
  return errors;
}

// In evenly spaced planes, compares a random sample and every output whose window overlaps the
// padding. In every plane, compares one random element.
ladder::SumErrors compare_sample(const Shape& shape, const Arguments& arrays, uint64_t seed) {
  const int64_t plane_count = int64_t{shape.batch} * shape.filters;
  const int64_t plane_size = shape.get_output_plane_size();
  const int64_t sampled_plane_count = std::min(plane_count, kSampledPlaneCount);
  ladder::SumErrors errors(shape.get_reduction_size());
  for (int64_t i = 0; i < sampled_plane_count; ++i) {
    const int64_t plane = i * (plane_count - 1) / std::max<int64_t>(sampled_plane_count - 1, 1);
    const ladder::ComparisonIndices indices(shape.out_height, shape.out_width,
                                            1 + shape.pad / shape.stride, kSamplesPerPlane,
                                            seed + i);
#pragma omp parallel for reduction(merge : errors)
    for (int64_t j = 0; j < indices.size(); ++j) {
      compare_segment(shape, arrays, plane * plane_size + indices[j], 1, errors);
    }
  }
  const ladder::Random random(seed, kPlaneRandomStream);
#pragma omp parallel for reduction(merge : errors)
  for (int64_t plane = 0; plane < plane_count; ++plane) {
    const int64_t index = plane * plane_size + random.get_integer(plane_size, plane);
    compare_segment(shape, arrays, index, 1, errors);
  }
  const int64_t unwritten_index = ladder::find_unwritten(
      arrays.output, shape.get_output_count(),
      [&] { return ladder::are_all_finite(arrays.input, shape.get_input_count()); });
  if (unwritten_index >= 0) errors.add_unwritten(unwritten_index);
  return errors;
}

}  // namespace

ladder::VerificationResult verify_convolution(const Shape& shape, const Arguments& arrays,
                                              uint64_t seed, ladder::InputKind kind,
                                              double max_product_count) {
  const int reduction_size = shape.get_reduction_size();
  const bool is_sampled = double(shape.get_output_count()) * reduction_size > max_product_count;
  const ladder::SumErrors errors =
      is_sampled ? compare_sample(shape, arrays, seed) : compare_all(shape, arrays);
  const auto format_mismatch = [&](int64_t index) {
    const int64_t plane_size = shape.get_output_plane_size(), plane = index / plane_size;
    const double expected = ReferenceSegment(shape, arrays, index, 1).values[0];
    return ladder::format_text("image %d, filter %d, ", int(plane / shape.filters),
                               int(plane % shape.filters)) +
           ladder::ComparisonIndices(shape.out_height, shape.out_width)
               .format_mismatch(index % plane_size, arrays.output[index], expected);
  };
  ladder::VerificationResult result =
      errors.verify_errors(kind, ladder::get_typical_error(reduction_size), format_mismatch);
  if (is_sampled)
    result.note =
        "compared a sample of every plane, with the edges of some, the rest checked as written";
  return result;
}

}  // namespace conv
