#include "dot/common/problem.h"

#include "harness/vector_problem.h"

namespace dot {
namespace {

// 256 MiB for both vectors. Larger cases add no information, and are slow with managed memory.
constexpr int kMaxSizeExponent = 25;

class DotProblem : public ladder::VectorProblem {
 public:
  ladder::ProblemInfo get_info() const override {
    ladder::ProblemInfo info = make_info("dot", 2, "GB/s with copies");
    info.is_rate_end_to_end = true;
    return info;
  }

  std::shared_ptr<const ladder::ProblemInstance> make_instance(
      const ladder::CaseRequest& request) const override {
    return std::make_shared<ladder::SumInstance>(get_shape(request), 2);
  }

  std::vector<ladder::Case> get_sweep_cases() const override {
    return make_power_of_two_cases({10, 13, 16, 19, 22, kMaxSizeExponent});
  }

  std::vector<ladder::Case> get_setting_cases(const ladder::Setting&) const override {
    return {{{1 << kMaxSizeExponent}, {}}};
  }
};

}  // namespace

Job::Job(const ladder::Context& context)
    : n(context.get_shape<ladder::VectorShape>().element_count),
      a(context.inputs[0].on_device<float>()),
      b(context.inputs[1].on_device<float>()),
      out(context.output.on_device<float>()),
      host_out(context.output.on_host<float>()),
      settings(context.settings) {}

const ladder::Problem& Job::problem() {
  static const DotProblem problem;
  return problem;
}

}  // namespace dot
