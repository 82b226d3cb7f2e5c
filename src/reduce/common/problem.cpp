#include "reduce/common/problem.h"

#include <algorithm>

#include "harness/vector_problem.h"

namespace reduce {
namespace {

class ReduceInstance : public ladder::SumInstance {
 public:
  using SumInstance::SumInstance;

  void generate_inputs(const ladder::Context& context, uint64_t seed,
                       ladder::InputKind kind) const override {
    const bool is_all_ones =
        kind == ladder::InputKind::kGenerated && context.settings.at("pattern") == "ones";
    if (!is_all_ones) return SumInstance::generate_inputs(context, seed, kind);
    std::fill_n(context.inputs[0].on_host<float>(), shape.element_count, 1.0f);
  }
};

class ReduceProblem : public ladder::VectorProblem {
 public:
  ladder::ProblemInfo get_info() const override {
    ladder::ProblemInfo info = make_info("reduce", 1, "GB/s");
    info.settings = {ladder::choice("pattern", "generated input", {"integers", "ones"})};
    return info;
  }

  std::shared_ptr<const ladder::ProblemInstance> make_instance(
      const ladder::CaseRequest& request) const override {
    return std::make_shared<ReduceInstance>(get_shape(request), 1);
  }

  std::vector<ladder::Case> get_sweep_cases() const override {
    std::vector<ladder::Case> cases = make_power_of_two_cases({10, 13, 16, 19, 22, 25, 28});
    cases.push_back({{33'554'393}, {}});
    return cases;
  }

  std::vector<ladder::Case> get_setting_cases(const ladder::Setting&) const override {
    return {{{1 << 22}, {}}};
  }
};

}  // namespace

Job::Job(const ladder::Context& context)
    : n(context.get_shape<ladder::VectorShape>().element_count),
      in(context.inputs[0].on_device<float>()),
      out(context.output.on_device<float>()),
      block(ladder::get_block(context.settings)) {}

const ladder::Problem& Job::problem() {
  static const ReduceProblem problem;
  return problem;
}

}  // namespace reduce
