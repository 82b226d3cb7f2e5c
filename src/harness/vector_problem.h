// The common part of the problems on vectors, whose only size is N.
#pragma once

#include "harness/problem.h"

namespace ladder {

struct VectorShape {
  int64_t element_count;
};

class VectorProblem : public Problem {
 public:
  Sizes get_headline_sizes(int64_t rows, int64_t cols) const override { return {rows * cols}; }
  std::vector<Case> get_edge_cases() const override;

 protected:
  // A file of any shape is read as the vector of its elements.
  static VectorShape get_shape(const CaseRequest& request);
  static ProblemInfo make_info(const std::string& family, size_t input_count,
                               const std::string& rate_unit);
  static std::vector<Case> make_power_of_two_cases(const std::vector<int>& exponents);
};

struct VectorInstance : ShapedInstance<VectorShape> {
  using ShapedInstance::ShapedInstance;
  std::string get_name() const override { return std::to_string(shape.element_count); }
};

// The output is one float32: the sum, over the elements, of the product of the one or two inputs.
// The timed inputs are small integers, and the regenerated ones are uniform.
class SumInstance : public VectorInstance {
 public:
  SumInstance(VectorShape vector_shape, size_t input_count)
      : VectorInstance(vector_shape), input_count_(input_count) {}

  Layout get_layout() const override;
  double get_work() const override;  // gigabytes of input
  void generate_inputs(const Context& context, uint64_t seed, InputKind kind) const override;
  void load_input(const Context& context, size_t index, const io::ArrayReader& file) const override;
  VerificationResult verify_output(const Context& context, InputKind kind) const override;

 private:
  size_t input_count_;
};

}  // namespace ladder
