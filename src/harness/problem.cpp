#include "harness/problem.h"

#include "harness/driver.h"

namespace ladder {

double ArraySpec::get_bytes() const {
  auto bytes = double(element_bytes);
  for (const int64_t extent : shape) bytes *= double(extent);
  return bytes;
}

double Layout::get_array_bytes() const {
  double bytes = output.get_bytes();
  for (const ArraySpec& input : inputs) bytes += input.get_bytes();
  return bytes;
}

void ProblemInstance::load_input(const Context& context, size_t index,
                                 const io::ArrayReader& file) const {
  file.read_values(context.inputs[index].on_host<float>());
}

void ProblemInstance::print_input(const Context& context, size_t index) const {
  const ArraySpec spec = get_layout().inputs[index];
  io::print_array(stdout, spec.cast_values(context.inputs[index].host.get()), spec.shape);
}

int CaseRequest::get_integer_option(const std::string& name, int default_value,
                                    int max_value) const {
  if (!options.contains(name)) return default_value;
  return int(parse_integer(options.at(name), "--" + name, 1, max_value));
}

std::pair<int, int> CaseRequest::get_rows_and_columns() const {
  const Sizes& sizes = file_shapes.empty() ? size_arguments : file_shapes[0];
  if (sizes.size() == 2) return {sizes[0], sizes[1]};
  if (file_shapes.empty()) throw InvalidArgumentError("give two sizes, ROWS and COLS");
  if (sizes.size() == 1) return {1, sizes[0]};
  throw InvalidArgumentError("the input must have rows and columns only, but its shape is (" +
                             format_sizes(sizes) + ")");
}

std::vector<Case> Problem::get_edge_cases() const {
  constexpr std::pair<int, int> kShapes[] = {{1, 1},   {2, 3},    {1, 37},   {37, 1},   {7, 5},
                                             {33, 17}, {3, 1025}, {64, 128}, {65, 257}, {257, 129}};
  std::vector<Case> cases;
  for (const auto& [rows, cols] : kShapes) cases.push_back({get_headline_sizes(rows, cols)});
  return cases;
}

int Problem::run_program(const Version& version, int argc, char** argv) const {
  Options options;
  const std::vector<Flag> flags = make_flags(version, options);
  const std::vector<std::string> size_arguments = parse_flags(argc, argv, flags);
  if (options.help) return print_help(version, argv[0], flags);
  finish_options(get_info(), argv[0], size_arguments, options);
  return run_cases(version, options, print_row);
}

}  // namespace ladder
