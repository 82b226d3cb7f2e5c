#include "harness/vector_problem.h"

#include <bit>

#include "harness/sums.h"
#include "harness/text.h"

namespace ladder {
namespace {

Sum compute_reference_sum(const Context& context, int64_t element_count) {
  const float *a = context.inputs[0].on_host<float>(), *b = context.inputs.back().on_host<float>();
  const bool has_two_inputs = context.inputs.size() > 1;
  double value = 0, magnitude = 0;
#pragma omp parallel for simd reduction(+ : value, magnitude)
  for (int64_t i = 0; i < element_count; ++i) {
    const double term = double(a[i]) * (has_two_inputs ? b[i] : 1);
    value += term;
    magnitude += std::abs(term);
  }
  return {value, magnitude};
}

// The absolute error that is allowed in a float32 sum.
double get_sum_tolerance(const Sum& expected, double term_count, InputKind kind) {
  constexpr double kMaxExactInteger = 0x1p24, kMaxTreeDepth = 32;
  if (kind == InputKind::kGenerated) {
    return std::abs(expected.value) <= kMaxExactInteger
               ? 0
               : kMaxTreeDepth * kRoundoff * std::abs(expected.value);
  }
  const double underflow_error = term_count * FLT_TRUE_MIN;
  if (kind == InputKind::kRegenerated) {  // random signs keep the running sum small
    return get_typical_error(term_count) *
               std::max(std::abs(expected.value), expected.magnitude / std::sqrt(term_count)) +
           underflow_error;
  }
  // The user's terms may all round in one direction. For a long sum that worst case would accept
  // any result, so it is limited.
  constexpr double kMaxRelativeError = 0.01;
  return std::min((term_count + 8) * kRoundoff, kMaxRelativeError) * expected.magnitude +
         underflow_error;
}

}  // namespace

VectorShape VectorProblem::get_shape(const CaseRequest& request) {
  if (request.file_shapes.empty()) {
    if (request.size_arguments.size() != 1) throw InvalidArgumentError("give one size, N");
    return {request.size_arguments[0]};
  }
  const io::Shape &first = request.file_shapes[0], &last = request.file_shapes.back();
  const auto remove_unit_axes = [](io::Shape shape) {
    std::erase(shape, 1);
    return shape;
  };
  if (remove_unit_axes(first) == remove_unit_axes(last)) return {io::get_element_count(first)};
  throw InvalidArgumentError("the inputs must have the same shape, but they are (" +
                             format_sizes(first) + ") and (" + format_sizes(last) + ")");
}

std::vector<Case> VectorProblem::get_edge_cases() const {
  return {{{1}}, {{2}}, {{7}}, {{33}}, {{257}}, {{1000}}, {{1025}}, {{4096}}, {{8193}}, {{65537}}};
}

ProblemInfo VectorProblem::make_info(const std::string& family, size_t input_count,
                                     const std::string& rate_unit) {
  return {.family = family,
          .size_usage = "N",
          .example_arguments = "1024",
          .input_flags = std::vector<std::string>(input_count, "input"),
          .rate_unit = rate_unit,
          .max_size = 1'000'000'000'000};
}

std::vector<Case> VectorProblem::make_power_of_two_cases(const std::vector<int>& exponents) {
  std::vector<Case> cases;
  cases.reserve(exponents.size());
  for (const int exponent : exponents) cases.push_back({{int64_t{1} << exponent}});
  return cases;
}

Layout SumInstance::get_layout() const {
  return {std::vector(input_count_, make_array_spec<float>({shape.element_count})),
          make_array_spec<float>({1})};
}

double SumInstance::get_work() const {
  return double(shape.element_count) * double(input_count_ * sizeof(float)) / 1e9;
}

void SumInstance::generate_inputs(const Context& context, uint64_t seed, InputKind kind) const {
  generate_factors<float>(context, seed, kind, InputKind::kGenerated);
}

void SumInstance::load_input(const Context& context, size_t index,
                             const io::ArrayReader& file) const {
  file.reject_ambiguous_commas();
  ProblemInstance::load_input(context, index, file);
}

VerificationResult SumInstance::verify_output(const Context& context, InputKind kind) const {
  const Sum expected = compute_reference_sum(context, shape.element_count);
  const auto term_count = double(shape.element_count);
  const float actual = *context.output.on_host<float>(), rounded = float(expected.value);
  VerificationResult result{std::abs(actual - expected.value),
                            get_sum_tolerance(expected, term_count, kind)};
  if (!std::isfinite(rounded)) {
    const bool is_poison = std::bit_cast<uint32_t>(actual) == UINT32_MAX;
    const bool is_equal =
        actual == rounded || (std::isnan(rounded) && std::isnan(actual) && !is_poison);
    result = {is_equal ? 0 : INFINITY, 0};
  }
  if (!(result.error <= result.tolerance)) {
    result.error_message =
        format_text("the sum is %.9g but should be %.12g", actual, expected.value);
    if (std::abs(expected.value) * term_count > 0x1p20 * expected.magnitude) {
      result.note = "a running float32 sum loses terms that are under 2^-24 of it";
    }
  }
  return result;
}

}  // namespace ladder
