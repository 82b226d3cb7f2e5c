#include "snn/common/problem.h"

#include <algorithm>
#include <map>

#include "snn/common/command_line.h"
#include "snn/common/verification.h"

namespace snn {
namespace {

constexpr int kTestImageCount = 10'000, kMaxStepCount = 1000;

struct InferenceShape {
  int64_t image_count;
  int step_count;
  Network network;
};

class SnnInstance : public ladder::ShapedInstance<InferenceShape> {
 public:
  SnnInstance(const InferenceShape& inference_shape, Dataset dataset)
      : ShapedInstance(inference_shape), dataset_(std::move(dataset)) {}

  std::string get_name() const override {
    const bool has_default_steps = shape.step_count == shape.network.get_architecture().step_count;
    return std::to_string(shape.image_count) +
           (has_default_steps ? "" : "t" + std::to_string(shape.step_count)) +
           (shape.network.is_template ? "template" : "");
  }

  double get_work() const override { return double(shape.image_count) / 1e6; }
  double get_cost() const override { return get_work() * shape.step_count; }

  ladder::Layout get_layout() const override {
    return {{ladder::make_array_spec<uint8_t>({shape.image_count, kImageSide, kImageSide})},
            ladder::make_array_spec<uint8_t>({shape.image_count, 1}),
            double(shape.image_count) * sizeof(ReferencePrediction)};
  }

  // The input is the test set, repeated as needed. For the user's seed it starts at image 0, and for
  // any other seed at another image. Regenerated images are also rotated by 180 degrees.
  void generate_inputs(const ladder::Context& context, uint64_t seed,
                       ladder::InputKind kind) const override {
    // The images are cached, because decompressing them takes longer than a small case.
    static std::map<std::vector<std::string>, std::vector<uint8_t>> pixels_by_paths;
    std::vector<uint8_t>& pixels = pixels_by_paths[dataset_.get_paths()];
    if (pixels.empty()) pixels = dataset_.read_images();
    const bool is_regenerated = kind == ladder::InputKind::kRegenerated;
    const uint64_t first_index = is_regenerated ? seed : seed - context.seed;
    const size_t dataset_size = pixels.size() / kPixels;
    for (int64_t i = 0; i < shape.image_count; ++i) {
      uint8_t* image = context.inputs[0].on_host<uint8_t>() + i * kPixels;
      std::copy_n(&pixels[(first_index + i) % dataset_size * kPixels], kPixels, image);
      if (is_regenerated) std::reverse(image, image + kPixels);
    }
  }

  ladder::VerificationResult verify_output(const ladder::Context& context,
                                           ladder::InputKind kind) const override {
    const std::span classes(context.output.on_host<const uint8_t>(), shape.image_count);
    ladder::VerificationResult result = verify_classes(
        classes, compute_reference(shape.network, shape.step_count,
                                   context.inputs[0].on_host<uint8_t>(), shape.image_count));
    if (result.error_message.empty() && kind != ladder::InputKind::kRegenerated) {
      result.metrics = compute_metrics(classes, dataset_.read_labels());
      result.note =
          ladder::format_text("accuracy %.4f; ", std::stod(result.metrics.at("accuracy"))) +
          result.note;
    }
    return result;
  }

 private:
  Dataset dataset_;
};

class SnnProblem : public ladder::Problem {
 public:
  explicit SnnProblem(bool is_half) : is_half_(is_half) {}

  ladder::ProblemInfo get_info() const override {
    return {.family = "snn",
            .size_usage = "[WEIGHTS_DIR]",
            .example_arguments = "data/weights --predictions classes.txt",
            .input_flags = {},
            .rate_unit = "M images/s",
            .precision = is_half_ ? "fp16" : "fp32",
            .options = {{"weights", "DIR", "the same as WEIGHTS_DIR (default data/weights)"},
                        {"data", "DIR",
                         "the directory of the test set's IDX files, which may be gzipped"},
                        {"steps", "T", "time steps (default 2, or 8 for the template network)"},
                        {"images", "N",
                         "classify N images, repeating the test set as needed (default all)"}},
            .metric_columns = {"accuracy", "confusion"}};
  }

  std::shared_ptr<const ladder::ProblemInstance> make_instance(
      const ladder::CaseRequest& request) const override {
    if (request.size_arguments.size() > 1) {
      throw ladder::InvalidArgumentError(
          ladder::format_text("a case has one size, the number of images, got %zu sizes",
                              request.size_arguments.size()));
    }
    const std::string weights_directory = get_weights_directory(request.options);
    const Network network =
        is_half_ ? read_half_network(weights_directory) : read_network(weights_directory);
    const Dataset dataset = find_test_set(request.options);
    const int dataset_size =
        dataset.is_found() ? int(dataset.read_labels().size()) : kTestImageCount;
    const int64_t image_count =
        request.size_arguments.empty()
            ? request.get_integer_option("images", dataset_size, ladder::kMaxExtent)
            : request.size_arguments[0];
    const int step_count =
        request.get_integer_option("steps", network.get_architecture().step_count, kMaxStepCount);
    return std::make_shared<SnnInstance>(InferenceShape{image_count, step_count, network}, dataset);
  }

  ladder::Sizes get_headline_sizes(int64_t, int64_t) const override { return {}; }

  std::vector<ladder::Case> get_sweep_cases() const override {
    return {{{1}}, {{16}}, {{128}}, {{1024}}, {{kTestImageCount}}, {{1024}, {{"steps", "8"}}}};
  }

  std::vector<ladder::Case> get_setting_cases(const ladder::Setting&) const override {
    return {{{1024}}};
  }

  std::vector<ladder::Case> get_edge_cases() const override {
    return {{{1}}, {{17}}, {{33}, {{"steps", "3"}}}, {{129}}};
  }

  int run_program(const ladder::Version& version, int argc, char** argv) const override {
    return run_command_line(version, argc, argv);
  }

 private:
  bool is_half_;
};

}  // namespace

Job::Job(const ladder::Context& context)
    : count(context.get_shape<InferenceShape>().image_count),
      steps(context.get_shape<InferenceShape>().step_count),
      network(context.get_shape<InferenceShape>().network),
      images(context.inputs[0].on_device<uint8_t>()),
      classes(context.output.on_device<uint8_t>()),
      host_images(context.inputs[0].on_host<uint8_t>()),
      upload_to(context.inputs[0].on_device<uint8_t>()),
      host_classes(context.output.on_host<uint8_t>()) {}

const ladder::Problem& Job::problem() {
  static const SnnProblem problem(false);
  return problem;
}

const ladder::Problem& HalfJob::problem() {
  static const SnnProblem problem(true);
  return problem;
}

}  // namespace snn
