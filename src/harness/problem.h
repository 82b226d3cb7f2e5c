// The interface between the harness and a family, which implements it in its common/ directory.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "harness/case.h"
#include "harness/device.h"
#include "io/array.h"

namespace ladder {

struct ArraySpec {
  io::Shape shape;
  size_t element_bytes;
  io::Values (*cast_values)(const void* data);  // for printing and for --output

  // A double, because the product of the user's sizes can exceed 64 bits.
  double get_bytes() const;
};

template <class T>
ArraySpec make_array_spec(const io::Shape& shape) {
  return {shape, sizeof(T),
          [](const void* data) { return io::Values(static_cast<const T*>(data)); }};
}

struct Layout {
  std::vector<ArraySpec> inputs;
  ArraySpec output;
  double verification_bytes = 0;  // the host memory that verify_output() allocates

  double get_array_bytes() const;
  double get_host_bytes() const { return get_array_bytes() + verification_bytes; }
};

// A case is verified on generated inputs or the user's files, timed, and verified on regenerated
// inputs.
enum class InputKind { kGenerated, kRegenerated, kFromFiles };

struct VerificationResult {
  double error = 0, tolerance = 0;
  std::string error_message = {};  // names a wrong element; empty if the output is correct
  std::string note = {};           // for example, that only a sample was compared
  Params metrics = {};             // the values of ProblemInfo::metric_columns
};

struct Context;

// A problem with its shape fixed. Its functions work on the host's copies of the arrays.
class ProblemInstance {
 public:
  virtual ~ProblemInstance() = default;

  // The `case` column, which must identify the shape.
  virtual std::string get_name() const = 0;
  virtual Layout get_layout() const = 0;
  // The rate is this much work for each second.
  virtual double get_work() const = 0;
  // The time of a naive version is proportional to this.
  virtual double get_cost() const { return get_work(); }

  virtual void generate_inputs(const Context& context, uint64_t seed, InputKind kind) const = 0;
  // By default, reads float32 values.
  virtual void load_input(const Context& context, size_t index, const io::ArrayReader& file) const;
  virtual void print_input(const Context& context, size_t index) const;
  virtual VerificationResult verify_output(const Context& context, InputKind kind) const = 0;
};

// A family derives its instance from this, with a struct of named sizes as Shape.
template <class Shape>
struct ShapedInstance : ProblemInstance {
  explicit ShapedInstance(const Shape& instance_shape) : shape(instance_shape) {}
  const Shape shape;
};

// A case with its arrays allocated. A family constructs its Job from it.
struct Context {
  std::shared_ptr<const ProblemInstance> instance;
  Params settings;    // every setting, including the defaults
  uint64_t seed = 0;  // --seed
  std::vector<Buffer> inputs;
  Buffer output;

  template <class Shape>
  const Shape& get_shape() const {
    return dynamic_cast<const ShapedInstance<Shape>&>(*instance).shape;
  }
};

// An option that selects the problem, such as a stride. A Setting selects how it is solved.
struct Option {
  std::string name, value_name, help;
};

struct ProblemInfo {
  std::string family;
  std::string size_usage, example_arguments;  // for --help: "ROWS COLS" and "6 7 --print"
  std::vector<std::string> input_flags;       // for each input, the option that names its file
  std::string rate_unit;
  std::string precision = {};  // of the operands; the report compares equal precisions only
  std::vector<Setting> settings = {};
  std::vector<Option> options = {};
  std::vector<std::string> metric_columns = {};  // CSV columns after the standard ones
  bool is_rate_end_to_end = false;               // the rate uses total_ms, not kernel_ms
  int64_t max_size = kMaxExtent;
};

struct CaseRequest {
  Sizes size_arguments;
  Params options = {};
  // Empty if no input has a file. Otherwise one for each input, which is empty if that has none.
  std::vector<io::Shape> file_shapes = {};

  // Both throw InvalidArgumentError. The second returns the first file's shape, taking a vector as
  // one row, or else the arguments ROWS and COLS.
  int get_integer_option(const std::string& name, int default_value, int max_value) const;
  std::pair<int, int> get_rows_and_columns() const;
};

struct Version;

class Problem {
 public:
  virtual ~Problem() = default;
  virtual ProblemInfo get_info() const = 0;

  // Throws InvalidArgumentError if the request is not a valid case.
  virtual std::shared_ptr<const ProblemInstance> make_instance(const CaseRequest&) const = 0;
  // The size arguments that correspond to run.sh's ROWS COLS.
  virtual Sizes get_headline_sizes(int64_t rows, int64_t cols) const { return {rows, cols}; }

  // The cases of the report: those for all versions, the additional ones for tuned versions, and
  // those on which one of a version's settings is varied.
  virtual std::vector<Case> get_sweep_cases() const = 0;
  virtual std::vector<Case> get_hard_cases() const { return {}; }
  virtual std::vector<Case> get_setting_cases(const Setting& setting) const = 0;
  // Small cases that a version must pass before it is ranked, in ascending order of size. Each is
  // run with every value of the family's settings. The default suits a 2D problem.
  virtual std::vector<Case> get_edge_cases() const;

  // The body of main(). A family with another command line composes its own from harness/driver.h.
  virtual int run_program(const Version& version, int argc, char** argv) const;
};

}  // namespace ladder
