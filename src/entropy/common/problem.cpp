#include "entropy/common/problem.h"

#include "entropy/common/reference.h"
#include "harness/random.h"

namespace entropy {
namespace {

struct GridShape {
  int rows, cols;
};

class EntropyInstance : public ladder::ShapedInstance<GridShape> {
 public:
  using ShapedInstance::ShapedInstance;

  std::string get_name() const override { return ladder::format_sizes({shape.rows, shape.cols}); }
  double get_work() const override { return double(shape.rows) * shape.cols / 1e9; }

  ladder::Layout get_layout() const override {
    return {{ladder::make_array_spec<uint8_t>({shape.rows, shape.cols})},
            ladder::make_array_spec<float>({shape.rows, shape.cols})};
  }

  // Regenerated inputs are random for every pattern: all flat inputs have the same entropy, so
  // another flat one would let a stale output pass.
  void generate_inputs(const ladder::Context& context, uint64_t seed,
                       ladder::InputKind kind) const override {
    const ladder::Random random(seed, uint64_t(kind));
    const int64_t base_level = random.get_integer(kLevels, 0);
    const auto get_noise = [&](int64_t row, int64_t col) {
      return random.get_bits(row * shape.cols + col);
    };
    const auto fill_levels = [&](auto get_level) {
      auto* levels = context.inputs[0].on_host<uint8_t>();
#pragma omp parallel for
      for (int64_t row = 0; row < shape.rows; ++row) {
        for (int64_t col = 0, cols = shape.cols; col < cols; ++col)
          levels[row * cols + col] = uint64_t(get_level(row, col)) % kLevels;
      }
    };
    const std::string& pattern = context.settings.at("pattern");
    if (pattern == "random" || kind == ladder::InputKind::kRegenerated) {
      fill_levels(get_noise);
    } else if (pattern == "flat") {
      fill_levels([=](int64_t, int64_t) { return base_level; });
    } else if (pattern == "checker") {
      fill_levels([=](int64_t row, int64_t col) {
        return base_level + (row + col) % 2 * (kLevels / 2 + 1);
      });
    } else {  // a noisy gradient, whose windows have two or three levels in every proportion
      fill_levels([=](int64_t row, int64_t col) {
        return base_level + (2 * row + 3 * col + int64_t(get_noise(row, col) % 32)) / 64;
      });
    }
  }

  void load_input(const ladder::Context& context, size_t index,
                  const io::ArrayReader& file) const override {
    file.read_values(context.inputs[index].on_host<uint8_t>(), kLevels - 1);
  }

  ladder::VerificationResult verify_output(const ladder::Context& context,
                                           ladder::InputKind kind) const override {
    const Job job(context);
    return verify_entropy(job.host_in, job.host_out, job.rows, job.cols,
                          context.seed + uint64_t(kind));
  }
};

class EntropyProblem : public ladder::Problem {
 public:
  ladder::ProblemInfo get_info() const override {
    return {.family = "entropy",
            .size_usage = "ROWS COLS",
            .example_arguments = "6 7 --print-input --print",
            .input_flags = {"input"},
            .rate_unit = "Gpx/s",
            .settings = {ladder::choice("pattern", "generated input",
                                        {"random", "flat", "smooth", "checker"})}};
  }

  std::shared_ptr<const ladder::ProblemInstance> make_instance(
      const ladder::CaseRequest& request) const override {
    const auto [rows, cols] = request.get_rows_and_columns();
    return std::make_shared<EntropyInstance>(GridShape{rows, cols});
  }

  std::vector<ladder::Case> get_sweep_cases() const override {
    std::vector<ladder::Case> cases;
    for (const int64_t side : {256, 512, 1024, 2000, 4096, 8192, 16384})
      cases.push_back({{side, side}});
    return cases;
  }

  std::vector<ladder::Case> get_hard_cases() const override {
    return {{{1237, 3001}},
            {{16381, 16383}},
            {{16384, 16384}, {{"pattern", "flat"}}},
            {{16384, 16384}, {{"pattern", "smooth"}}}};
  }

  std::vector<ladder::Case> get_setting_cases(const ladder::Setting&) const override {
    return {{{2000, 2000}}};
  }
};

}  // namespace

Job::Job(const ladder::Context& context)
    : rows(context.get_shape<GridShape>().rows),
      cols(context.get_shape<GridShape>().cols),
      in(context.inputs[0].on_device<uint8_t>()),
      out(context.output.on_device<float>()),
      block(ladder::get_block(context.settings)),
      settings(context.settings),
      host_in(context.inputs[0].on_host<uint8_t>()),
      upload_to(context.inputs[0].on_device<uint8_t>()),
      host_out(context.output.on_host<float>()) {}

const ladder::Problem& Job::problem() {
  static const EntropyProblem problem;
  return problem;
}

}  // namespace entropy
