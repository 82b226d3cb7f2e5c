#include "sort/common/problem.h"

#include <cinttypes>
#include <parallel/algorithm>

#include "harness/random.h"
#include "harness/text.h"
#include "harness/vector_problem.h"

namespace sort {
namespace {

const std::vector<std::string> kPatterns = {"random", "sorted", "reversed", "equal", "few"};
constexpr int64_t kDistinctKeyCount = 16, kPatternKeyCount = 1 << 22;

class SortInstance : public ladder::VectorInstance {
 public:
  using VectorInstance::VectorInstance;

  double get_work() const override { return double(shape.element_count) / 1e9; }

  // Verification needs a copy of the input, and a second array for its merge sort.
  ladder::Layout get_layout() const override {
    const auto keys = ladder::make_array_spec<Key>({shape.element_count});
    return {{keys}, keys, 2 * keys.get_bytes()};
  }

  // Regenerated input is random for every pattern, so that a cached result cannot pass.
  // It includes 0 and kLargestKey, which a version might use as padding.
  void generate_inputs(const ladder::Context& context, uint64_t seed,
                       ladder::InputKind kind) const override {
    const ladder::Random random(seed, uint64_t(kind)), distinct_keys(seed, 10);
    const int64_t n = shape.element_count;
    const auto fill_input = [&](auto generate_key) {
#pragma omp parallel for
      for (int64_t i = 0; i < n; ++i) context.inputs[0].on_host<Key>()[i] = Key(generate_key(i));
    };
    const auto generate_ascending_key = [&](int64_t i) {
      return (double(i) + random.get_fraction(i)) / double(n) * kLargestKey;
    };
    const std::string pattern = context.settings.at("pattern");
    if (kind == ladder::InputKind::kRegenerated) {
      return fill_input([&](int64_t i) {
        // The low 32 bits are the key, unless the top 6 bits select an extreme value.
        const uint64_t bits = random.get_bits(i);
        return bits >> 58 == 0 ? 0 : bits >> 58 == 1 ? kLargestKey : bits;
      });
    }
    if (pattern == "random") fill_input([&](int64_t i) { return random.get_bits(i); });
    if (pattern == "sorted") fill_input(generate_ascending_key);
    if (pattern == "reversed")
      fill_input([&](int64_t i) { return generate_ascending_key(n - 1 - i); });
    if (pattern == "equal") fill_input([&](int64_t) { return distinct_keys.get_bits(0); });
    if (pattern == "few")
      fill_input([&](int64_t i) {
        return distinct_keys.get_bits(random.get_integer(kDistinctKeyCount, i));
      });
  }

  void load_input(const ladder::Context& context, size_t index,
                  const io::ArrayReader& file) const override {
    file.reject_ambiguous_commas();
    file.read_values(context.inputs[index].on_host<Key>());
  }

  ladder::VerificationResult verify_output(const ladder::Context& context,
                                           ladder::InputKind) const override {
    const Key *in = context.inputs[0].on_host<Key>(), *out = context.output.on_host<Key>();
    std::vector<Key> expected(in, in + shape.element_count);
    __gnu_parallel::sort(expected.begin(), expected.end());
    const auto [expected_key, actual_key] = std::mismatch(expected.begin(), expected.end(), out);
    if (expected_key == expected.end()) return {};
    return {1, 0,
            ladder::format_text("key %td is %" PRIu32 " but should be %" PRIu32, actual_key - out,
                                *actual_key, *expected_key),
            ""};
  }
};

class SortProblem : public ladder::VectorProblem {
 public:
  ladder::ProblemInfo get_info() const override {
    ladder::ProblemInfo info = make_info("sort", 1, "G keys/s");
    info.example_arguments = "16 --pattern few --print-input --print";
    info.settings = {ladder::choice("pattern", "generated input", kPatterns)};
    return info;
  }

  std::shared_ptr<const ladder::ProblemInstance> make_instance(
      const ladder::CaseRequest& request) const override {
    return std::make_shared<SortInstance>(get_shape(request));
  }

  std::vector<ladder::Case> get_sweep_cases() const override {
    std::vector<ladder::Case> cases = make_power_of_two_cases({10, 13, 16, 19, 24});
    for (const std::string& pattern : kPatterns)
      cases.push_back({{kPatternKeyCount}, {{"pattern", pattern}}});
    return cases;
  }

  std::vector<ladder::Case> get_setting_cases(const ladder::Setting&) const override {
    return {{{kPatternKeyCount}, {}}};
  }
};

}  // namespace

Job::Job(const ladder::Context& context)
    : n(context.get_shape<ladder::VectorShape>().element_count),
      in(context.inputs[0].on_device<Key>()),
      out(context.output.on_device<Key>()) {}

const ladder::Problem& Job::problem() {
  static const SortProblem problem;
  return problem;
}

}  // namespace sort
