#include "snn/common/command_line.h"

#include <cstdio>

#include "harness/driver.h"
#include "snn/common/network.h"

namespace snn {
namespace {

// A single timed case prints SECONDS:ACCURACY on stdout, and its summary on stderr.
void print_graded_row(const ladder::Row& row, const ladder::Options& options) {
  const bool is_single_case = !options.sweep && !options.headline && options.cases.empty();
  if (!is_single_case || !row.total || options.print_output || options.print_input)
    return ladder::print_row(row, options);
  std::printf("%.4f:%.4f\n", row.total->median / 1000, std::stod(row.metrics.at("accuracy")));
  std::fprintf(stderr, "%s\n", ladder::format_summary(row).c_str());
}

}  // namespace

std::string get_weights_directory(const ladder::Params& options) {
  return options.contains("weights") ? options.at("weights") : "data/weights";
}

Dataset find_test_set(const ladder::Params& options) {
  return {DatasetSplit::kTest, options.contains("data") ? options.at("data") : "",
          get_weights_directory(options)};
}

int run_command_line(const ladder::Version& version, int argc, char** argv) {
  ladder::Options options;
  std::vector<ladder::Flag> flags = ladder::make_flags(version, options);
  flags.insert(flags.begin(), {"predictions", "FILE", "the same as --output",
                               [&](const std::string& path) { options.output_path = path; }});
  std::vector<std::string> arguments = ladder::parse_flags(argc, argv, flags);
  if (options.help) return ladder::print_help(version, argv[0], flags);
  if (!options.headline) {
    if (const size_t count = arguments.size() + options.params.count("weights"); count > 1) {
      throw ladder::InvalidArgumentError(
          ladder::format_text("expected at most one WEIGHTS_DIR, got %zu; see --help", count));
    }
    if (!arguments.empty()) options.params["weights"] = arguments[0];
    arguments.clear();
    // A case without sizes is the entire test set, or the number of images that --images selects.
    if (!options.sweep && options.cases.empty()) options.sizes.emplace();
  }
  ladder::finish_options(version.problem.get_info(), argv[0], arguments, options);
  if (!options.output_path.empty()) {
    ladder::reject_overwriting(options, get_weight_paths(get_weights_directory(options.params)));
    ladder::reject_overwriting(options, find_test_set(options.params).get_paths());
  }
  return ladder::run_cases(version, options, print_graded_row);
}

}  // namespace snn
