#include "gemm/common/problem.h"

#include <algorithm>
#include <vector>

#include "gemm/common/reference.h"
#include "harness/sums.h"
#include "harness/text.h"

namespace gemm {
namespace {

template <class Operand>
class GemmInstance : public ladder::ShapedInstance<ProductShape> {
 public:
  GemmInstance(const ProductShape& gemm_shape, const char* precision)
      : ShapedInstance(gemm_shape), precision_(precision) {}

  std::string get_name() const override {
    return ladder::format_sizes({shape.m, shape.n, shape.k});
  }
  double get_work() const override { return 2e-12 * shape.m * shape.n * shape.k; }

  ladder::Layout get_layout() const override {
    using Storage = std::conditional_t<kIsFloat32, float, uint16_t>;
    return {{ladder::make_array_spec<Storage>({shape.m, shape.k}),
             ladder::make_array_spec<Storage>({shape.k, shape.n})},
            ladder::make_array_spec<float>({shape.m, shape.n}),
            double(shape.k) * sizeof(uint64_t)};
  }

  void generate_inputs(const ladder::Context& context, uint64_t seed,
                       ladder::InputKind kind) const override {
    ladder::generate_factors<Operand>(context, seed, kind);
  }

  void load_input(const ladder::Context& context, size_t index,
                  const io::ArrayReader& file) const override {
    const ladder::Buffer& input = context.inputs[index];
    if (kIsFloat32) return file.read_values(input.on_host<float>());
    std::vector<float> values(input.bytes / sizeof(Operand));
    file.read_values(values.data());
    for (size_t i = 0; i < values.size(); ++i) {
      const Operand rounded(values[i]);
      if (std::isinf(float(rounded)) && !std::isinf(values[i])) {
        const size_t cols = file.get_shape().back();
        throw io::FileError(ladder::format_text(
            "%s: the value at [%zu, %zu], %g, is too large for %s", file.get_path().c_str(),
            i / cols, i % cols, values[i], precision_));
      }
      input.on_host<Operand>()[i] = rounded;
    }
  }

  void print_input(const ladder::Context& context, size_t index) const override {
    const io::Shape extents = get_layout().inputs[index].shape;
    const Operand* values = context.inputs[index].on_host<Operand>();
    std::vector<float> row(extents[1]);
    for (int64_t i = 0; i < extents[0]; ++i) {
      for (float& value : row) value = float(*values++);
      io::print_array(stdout, row.data(), {1, extents[1]});
    }
  }

  ladder::VerificationResult verify_output(const ladder::Context& context,
                                           ladder::InputKind kind) const override {
    const Product<Operand> product{shape.m,
                                   shape.n,
                                   shape.k,
                                   context.inputs[0].on_host<Operand>(),
                                   context.inputs[1].on_host<Operand>(),
                                   context.output.on_host<float>()};
    if (kind == ladder::InputKind::kRegenerated) return product.verify_exact(context.seed);
    ladder::VerificationResult result = product.verify_rounded(context.seed, kind);
    if (kind == ladder::InputKind::kFromFiles && !kIsFloat32) {
      result.note = ladder::join_text(
          {ladder::format_text("inputs rounded to %s", precision_), result.note}, "; ");
    }
    return result;
  }

 private:
  static constexpr bool kIsFloat32 = std::is_same_v<Operand, float>;
  const char* precision_;
};

// As in NumPy, a vector is a row on the left and a column on the right.
ProductShape get_shape_from_files(const io::Shape& a_shape, const io::Shape& b_shape) {
  io::Shape a = a_shape, b = b_shape;
  if (a.size() == 1) a.insert(a.begin(), 1);
  if (b.size() == 1) b.push_back(1);
  if (a.size() == 2 && b.size() == 2 && a[1] == b[0]) return {int(a[0]), int(b[1]), int(a[1])};
  throw ladder::InvalidArgumentError("the inputs must be MxK and KxN, but they are (" +
                                     ladder::format_sizes(a_shape) + ") and (" +
                                     ladder::format_sizes(b_shape) + ")");
}

ProductShape get_shape(const ladder::CaseRequest& request) {
  if (!request.file_shapes.empty())
    return get_shape_from_files(request.file_shapes[0], request.file_shapes[1]);
  const ladder::Sizes& sizes = request.size_arguments;
  if (sizes.size() == 1) return {int(sizes[0]), int(sizes[0]), int(sizes[0])};
  if (sizes.size() == 3) return {int(sizes[0]), int(sizes[1]), int(sizes[2])};
  throw ladder::InvalidArgumentError("give one size for square matrices, or three: M N K");
}

template <class Operand>
class GemmProblem : public ladder::Problem {
 public:
  explicit GemmProblem(const char* precision) : precision_(precision) {}

  ladder::ProblemInfo get_info() const override {
    return {.family = "gemm",
            .size_usage = "M [N K]",
            .example_arguments = "1000 3000 777",
            .input_flags = {"input", "input"},
            .rate_unit = "TFLOP/s",
            .precision = precision_};
  }

  std::shared_ptr<const ladder::ProblemInstance> make_instance(
      const ladder::CaseRequest& request) const override {
    return std::make_shared<GemmInstance<Operand>>(get_shape(request), precision_);
  }

  ladder::Sizes get_headline_sizes(int64_t rows, int64_t cols) const override {
    return {rows, cols, cols};
  }

  std::vector<ladder::Case> get_sweep_cases() const override {
    return {{{64}}, {{128}}, {{256}}, {{512}}, {{1024}}, {{2000}}, {{2048}}, {{4096}}, {{8192}}};
  }

  std::vector<ladder::Case> get_hard_cases() const override {
    return {{{1000, 3000, 777}}, {{1024, 3072, 768}}, {{4095}}, {{4097}}};
  }

  std::vector<ladder::Case> get_setting_cases(const ladder::Setting& setting) const override {
    if (setting.name != "block") return {{{2048}}};
    return {{{512}}, {{1024}}, {{2048}}, {{4096}}, {{8192}}};
  }

  std::vector<ladder::Case> get_edge_cases() const override {
    return {{{1, 1, 1}},    {{2, 3, 5}},      {{1, 37, 19}},    {{37, 1, 19}},    {{19, 37, 1}},
            {{33, 17, 65}}, {{128, 256, 64}}, {{129, 257, 33}}, {{257, 129, 72}}, {{65, 70, 2049}}};
  }

 private:
  const char* precision_;
};

}  // namespace

const ladder::Problem& get_problem(Format format) {
  static const GemmProblem<float> float32("fp32");
  static const GemmProblem<Float16> float16("fp16");
  static const GemmProblem<Bfloat16> bfloat16("bf16");
  if (format == Format::kFloat16) return float16;
  if (format == Format::kBfloat16) return bfloat16;
  return float32;
}

}  // namespace gemm
