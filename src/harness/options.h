// The command line that every version shares.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "harness/flags.h"
#include "harness/version.h"

namespace ladder {

struct Options {
  static constexpr uint64_t kDefaultSeed = 1;
  static constexpr double kDefaultMaxSeconds = 2;

  std::optional<Sizes> sizes;            // the positional arguments
  Params params;                         // the settings and family options on the command line
  std::vector<Case> cases;               // --case
  std::vector<std::string> input_paths;  // empty, or a possibly empty path for each input
  std::string program_path, output_path, csv_path;
  uint64_t seed = kDefaultSeed;
  int device_index = 0;
  double max_seconds = kDefaultMaxSeconds;  // infinite for --max-seconds 0
  bool help = false, sweep = false, headline = false, profile = false;
  bool print_output = false, print_input = false;
};

// The flags of a version, which store their values in `options`.
std::vector<Flag> make_flags(const Version& version, Options& options);

// Stores the positional arguments, and throws InvalidArgumentError if options conflict.
void finish_options(const ProblemInfo& info, const std::string& program_path,
                    const std::vector<std::string>& size_arguments, Options& options);

// Throws InvalidArgumentError if --output names one of `paths`.
void reject_overwriting(const Options& options, const std::vector<std::string>& paths);

// Returns the exit code.
int print_help(const Version& version, const char* program_path, const std::vector<Flag>& flags);

}  // namespace ladder
