#include "conv/common/problem.h"

#include <algorithm>
#include <cinttypes>
#include <map>

#include "conv/common/reference.h"
#include "harness/sums.h"
#include "harness/text.h"

namespace conv {
namespace {

using ladder::format_text;
using ladder::InvalidArgumentError;

// The dimensions of a case, by option name. An option and a file may both set one, if they agree.
class NamedSizes {
 public:
  explicit NamedSizes(const ladder::Params& options) {
    for (const auto& [name, text] : options) {
      const auto [min_value, max_value] = get_option_range(name);
      const auto value = int64_t(ladder::parse_integer(text, "--" + name, min_value, max_value));
      set_size(name, value, "--" + name);
    }
  }

  bool has_size(const std::string& name) const { return sizes_.contains(name); }

  // Sets the sizes `axis_names` from an array's shape. Missing leading axes have length 1.
  void set_axes(const std::vector<std::string>& axis_names, io::Shape array_shape,
                const std::string& array_name) {
    const std::string source = "the " + array_name + " (" + ladder::format_sizes(array_shape) + ")";
    if (array_shape.size() > axis_names.size()) {
      throw InvalidArgumentError(source + " must be " + ladder::join_text(axis_names, " x "));
    }
    array_shape.insert(array_shape.begin(), axis_names.size() - array_shape.size(), 1);
    for (size_t i = 0; i < axis_names.size(); ++i) set_size(axis_names[i], array_shape[i], source);
  }

  Shape make_shape() const {
    const int64_t kernel_size = get_size("kernel", 3);
    return ladder::conv::make_shape({.batch = get_size("batch", 1),
                                     .channels = get_size("channels", 3),
                                     .height = sizes_.at("height").value,
                                     .width = sizes_.at("width").value,
                                     .filters = get_size("filters", 3),
                                     .kernel_size = kernel_size,
                                     .stride = get_size("stride", 1),
                                     .padding = get_size("pad", kernel_size / 2)});
  }

 private:
  struct SizeEntry {
    int64_t value;
    std::string source;  // the option or the array that set it, for error messages
  };

  static ladder::conv::ParameterRange get_option_range(const std::string& name) {
    if (name == "pad") return ladder::conv::kPaddingRange;
    if (name == "kernel" || name == "stride") return ladder::conv::kFilterRange;
    return ladder::conv::kExtentRange;
  }

  int64_t get_size(const std::string& name, int64_t default_value) const {
    return has_size(name) ? sizes_.at(name).value : default_value;
  }

  void set_size(const std::string& name, int64_t value, const std::string& source) {
    const SizeEntry& entry = sizes_.insert({name, {value, source}}).first->second;
    if (entry.value == value) return;
    throw InvalidArgumentError(format_text("%s: %" PRId64 " in %s, but %" PRId64 " in %s",
                                           name.c_str(), entry.value, entry.source.c_str(), value,
                                           source.c_str()));
  }

  std::map<std::string, SizeEntry> sizes_;
};

// Image libraries save height x width x channels, which is also the shape of a narrow NCHW input.
bool is_probably_channels_last(const io::Shape& input_shape) {
  constexpr int64_t kMaxColorChannels = 4;
  return input_shape.size() >= 3 && input_shape.back() <= kMaxColorChannels &&
         input_shape.end()[-3] > kMaxColorChannels;
}

std::vector<ladder::Case> append_image_cases(const char* filter_count,
                                             std::vector<ladder::Case> cases) {
  for (const int64_t side : {256, 512, 1024, 2048, 4096}) {
    for (const char* stride : {"1", "2", "3"})
      cases.push_back({{side, side}, {{"stride", stride}, {"filters", filter_count}}});
  }
  return cases;
}

class ConvInstance : public ladder::ShapedInstance<Shape> {
 public:
  using ShapedInstance::ShapedInstance;

  std::string get_name() const override {
    return format_text("n%dc%dh%dw%dk%dr%ds%d", shape.batch, shape.channels, shape.height,
                       shape.width, shape.filters, shape.kernel, shape.stride) +
           (shape.pad == shape.kernel / 2 ? "" : format_text("p%d", shape.pad));
  }

  double get_work() const override {
    return 2e-12 * double(shape.get_output_count()) * shape.get_reduction_size();
  }

  ladder::Layout get_layout() const override {
    return {
        {ladder::make_array_spec<float>({shape.batch, shape.channels, shape.height, shape.width}),
         ladder::make_array_spec<float>(
             {shape.filters, shape.channels, shape.kernel, shape.kernel})},
        ladder::make_array_spec<float>(
            {shape.batch, shape.filters, shape.out_height, shape.out_width})};
  }

  void generate_inputs(const ladder::Context& context, uint64_t seed,
                       ladder::InputKind kind) const override {
    ladder::generate_factors<float>(context, seed, kind);
  }

  // With a non-finite weight, the result depends on whether a kernel skips the padding or
  // multiplies by it.
  void load_input(const ladder::Context& context, size_t input_index,
                  const io::ArrayReader& file) const override {
    constexpr size_t kWeightsIndex = 1;
    auto* values = context.inputs[input_index].on_host<float>();
    file.read_values(values);
    if (input_index == kWeightsIndex && !ladder::are_all_finite(values, shape.get_weight_count())) {
      throw io::FileError(file.get_path() + ": the weights must be finite, but include Inf or NaN");
    }
  }

  ladder::VerificationResult verify_output(const ladder::Context& context,
                                           ladder::InputKind kind) const override {
    const ladder::conv::Arguments arrays{context.inputs[0].on_host<float>(),
                                         context.inputs[1].on_host<float>(),
                                         context.output.on_host<float>()};
    return verify_convolution(shape, arrays, context.seed, kind);
  }
};

class ConvProblem : public ladder::Problem {
 public:
  ladder::ProblemInfo get_info() const override {
    ladder::ProblemInfo info{
        "conv",    "H W", "1080 1920 --filters 1 --kernel 5 --stride 2", {"input", "weights"},
        "TFLOP/s", ""};
    info.options = {{"batch", "N", "images in the batch (default 1)"},
                    {"channels", "N", "channels of the input (default 3)"},
                    {"filters", "N", "channels of the output (default 3)"},
                    {"kernel", "N", "height and width of a filter (default 3)"},
                    {"stride", "N", "distance between adjacent windows (default 1)"},
                    {"pad", "N", "zero padding on each side (default kernel/2)"}};
    return info;
  }

  std::shared_ptr<const ladder::ProblemInstance> make_instance(
      const ladder::CaseRequest& request) const override {
    NamedSizes sizes(request.options);
    const auto [input, weights] = request.file_shapes.empty()
                                      ? std::pair<io::Shape, io::Shape>()
                                      : std::pair(request.file_shapes[0], request.file_shapes[1]);
    if (!weights.empty()) {
      if (weights.size() < 2 || weights.back() != weights.end()[-2]) {
        throw InvalidArgumentError(
            "the weights (" + ladder::format_sizes(weights) +
            ") must be filters x channels x kernel x kernel, with a square kernel");
      }
      sizes.set_axes({"filters", "channels", "kernel", "kernel"}, weights, "weights");
    }
    if (input.empty()) {
      if (request.size_arguments.size() != 2) {
        throw InvalidArgumentError(
            format_text("expected two sizes, H and W, got %zu", request.size_arguments.size()));
      }
      sizes.set_axes({"height", "width"}, request.size_arguments, "sizes");
    } else if (is_probably_channels_last(input) && !sizes.has_size("channels")) {
      throw InvalidArgumentError(
          "the input (" + ladder::format_sizes(input) +
          ") appears to be stored channels last: transpose it to channels x height x width. " +
          format_text("If its channel count is correct, pass --channels %" PRId64,
                      input.end()[-3]));
    } else {
      sizes.set_axes({"batch", "channels", "height", "width"}, input, "input");
    }
    return std::make_shared<ConvInstance>(sizes.make_shape());
  }

  std::vector<ladder::Case> get_sweep_cases() const override {
    return append_image_cases(
        "3",
        {{{2000, 2000}},
         {{56, 56}, {{"batch", "32"}, {"channels", "64"}, {"filters", "64"}}},
         {{14, 14}, {{"batch", "32"}, {"channels", "256"}, {"filters", "256"}}},
         {{224, 224}, {{"batch", "32"}, {"filters", "64"}, {"kernel", "7"}, {"stride", "2"}}}});
  }

  std::vector<ladder::Case> get_hard_cases() const override {
    return append_image_cases(
        "1",
        {{{4095, 4093}}, {{4096, 4096}, {{"channels", "1"}, {"filters", "1"}, {"kernel", "5"}}}});
  }

  std::vector<ladder::Case> get_setting_cases(const ladder::Setting&) const override {
    return {{{2000, 2000}, {}}};
  }

  std::vector<ladder::Case> get_edge_cases() const override {
    return {{{1, 1}},
            {{2, 5}},
            {{33, 17}, {{"channels", "2"}, {"filters", "5"}, {"batch", "3"}}},
            {{19, 37}, {{"stride", "2"}, {"kernel", "5"}, {"filters", "1"}}},
            {{37, 20}, {{"stride", "3"}, {"kernel", "2"}, {"pad", "0"}}},
            {{9, 7}, {{"channels", "33"}, {"filters", "65"}, {"batch", "2"}}},
            {{32, 128}},
            {{65, 257}}};
  }
};

}  // namespace

Job::Job(const ladder::Context& context)
    : shape(context.get_shape<Shape>()),
      in(context.inputs[0].on_device<float>()),
      weights(context.inputs[1].on_device<float>()),
      out(context.output.on_device<float>()),
      block(ladder::get_block(context.settings)),
      settings(context.settings) {}

const ladder::Problem& Job::problem() {
  static const ConvProblem problem;
  return problem;
}

}  // namespace conv
