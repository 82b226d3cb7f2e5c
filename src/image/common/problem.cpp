#include "image/common/problem.h"

#include "harness/random.h"
#include "harness/text.h"
#include "image/common/reference.h"

namespace image {
namespace {

using ImageShape = ladder::entropy::Shape;

// Calls visit(pixels) with a typed pointer to the host's copy of the input.
template <class Visit>
auto visit_pixels(const ladder::Context& context, Visit visit) {
  const ladder::Buffer& input = context.inputs[0];
  return context.get_shape<ImageShape>().bit_depth <= 8 ? visit(input.on_host<uint8_t>())
                                                        : visit(input.on_host<uint16_t>());
}

class ImageInstance : public ladder::ShapedInstance<ImageShape> {
 public:
  using ShapedInstance::ShapedInstance;

  std::string get_name() const override {
    return ladder::format_text("%dx%dw%db%d", shape.rows, shape.cols, shape.window_size,
                               shape.bit_depth);
  }
  double get_work() const override { return double(shape.rows) * shape.cols / 1e9; }
  double get_cost() const override { return get_work() * shape.window_size * shape.window_size; }

  ladder::Layout get_layout() const override {
    const io::Shape extents = {shape.rows, shape.cols};
    return {{shape.bit_depth <= 8 ? ladder::make_array_spec<uint8_t>(extents)
                                  : ladder::make_array_spec<uint16_t>(extents)},
            ladder::make_array_spec<float>(extents)};
  }

  // Regenerated inputs are random for every pattern, because all flat images have the same entropy.
  void generate_inputs(const ladder::Context& context, uint64_t seed,
                       ladder::InputKind kind) const override {
    const ladder::Random random(seed, uint64_t(kind));
    const int64_t cols = shape.cols, pixel_count = shape.rows * cols,
                  max_value = (1 << shape.bit_depth) - 1;
    const std::string pattern =
        kind == ladder::InputKind::kRegenerated ? "random" : context.settings.at("pattern");
    const int64_t slope = pattern == "smooth";
    const int64_t noise_mask = pattern == "random" ? max_value : 7 * slope;
    const int64_t base_value = pattern == "flat" ? random.get_integer(max_value + 1, 0) : 0;
    visit_pixels(context, [&](auto* pixels) {
#pragma omp parallel for
      for (int64_t i = 0; i < pixel_count; ++i)
        pixels[i] =
            (base_value + slope * (i / cols + i % cols) / 16 + (random.get_bits(i) & noise_mask)) &
            max_value;
    });
  }

  void load_input(const ladder::Context& context, size_t,
                  const io::ArrayReader& file) const override {
    visit_pixels(context,
                 [&](auto* pixels) { file.read_values(pixels, (1 << shape.bit_depth) - 1); });
  }

  ladder::VerificationResult verify_output(const ladder::Context& context,
                                           ladder::InputKind kind) const override {
    return visit_pixels(context, [&](auto* pixels) {
      return verify_entropy(pixels, context.output.on_host<float>(), shape.rows, shape.cols,
                            shape.window_size, context.seed + uint64_t(kind));
    });
  }
};

class ImageProblem : public ladder::Problem {
 public:
  ladder::ProblemInfo get_info() const override {
    return {
        .family = "image",
        .size_usage = "ROWS COLS",
        .example_arguments = "2000 2000 --window 31",
        .input_flags = {"input"},
        .rate_unit = "Gpx/s",
        .settings = {ladder::choice("pattern", "generated input", {"random", "smooth", "flat"})},
        .options = {{"window", "N", "the window's side, 1 to 255 (default 9)"},
                    {"bits", "N", "the bit depth of a pixel, 1 to 16 (default 8)"}}};
  }

  std::shared_ptr<const ladder::ProblemInstance> make_instance(
      const ladder::CaseRequest& request) const override {
    const auto [rows, cols] = request.get_rows_and_columns();
    return std::make_shared<ImageInstance>(ImageShape{
        rows, cols, request.get_integer_option("window", 9, ladder::entropy::kMaxWindowSize),
        request.get_integer_option("bits", 8, 16)});
  }

  std::vector<ladder::Case> get_sweep_cases() const override {
    std::vector<ladder::Case> cases = get_setting_cases({});
    for (const char* window : {"3", "9", "31", "101"}) {
      for (const char* bits : {"8", "16"})
        cases.push_back({{2000, 2000}, {{"window", window}, {"bits", bits}}});
    }
    cases.push_back({{1237, 3001}});
    for (const char* pattern : {"smooth", "flat"})
      cases.push_back({{2000, 2000}, {{"pattern", pattern}}});
    return cases;
  }

  // These are small enough to compare one thread with scikit-image.
  std::vector<ladder::Case> get_setting_cases(const ladder::Setting&) const override {
    return {{{512, 512}}, {{96, 96}, {{"bits", "16"}}}};
  }

  std::vector<ladder::Case> get_edge_cases() const override {
    return {{{1, 1}},
            {{2, 3}},
            {{1, 37}},
            {{37, 1}},
            {{7, 5}, {{"window", "4"}, {"bits", "16"}}},
            {{33, 17}, {{"window", "31"}, {"bits", "3"}}},
            {{32, 64}},
            {{17, 257}},
            {{257, 33}, {{"window", "3"}}}};
  }
};

}  // namespace

Job::Job(const ladder::Context& context)
    : rows(context.get_shape<ImageShape>().rows),
      cols(context.get_shape<ImageShape>().cols),
      window(context.get_shape<ImageShape>().window_size, false),
      bits(context.get_shape<ImageShape>().bit_depth),
      in(context.inputs[0].device.get()),
      out(context.output.on_device<float>()) {}

const ladder::Problem& Job::problem() {
  static const ImageProblem problem;
  return problem;
}

}  // namespace image
