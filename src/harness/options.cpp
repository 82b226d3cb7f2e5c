#include "harness/options.h"

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "harness/exit_code.h"
#include "harness/text.h"

namespace ladder {
namespace {

double parse_time_limit(const std::string& text) {
  const double seconds = parse_real(text, "--max-seconds", INFINITY);
  return seconds == 0 ? INFINITY : seconds;
}

// 17x19, or 17x19:block=8x8:pattern=flat
Case parse_case(const std::string& text, int64_t max_size) {
  const std::vector<std::string> parts = split_text(text, ':');
  Case parsed{parse_sizes(split_text(parts[0], 'x'), "a size in --case", max_size)};
  for (size_t i = 1; i < parts.size(); ++i) {
    const std::vector<std::string> pair = split_text(parts[i], '=');
    if (pair.size() != 2)
      throw InvalidArgumentError("--case: '" + parts[i] + "' is not NAME=VALUE");
    parsed.params[pair[0]] = pair[1];
  }
  return parsed;
}

[[noreturn]] void throw_file_count_error(const ProblemInfo& info, const std::string& flag,
                                         const std::string& actual_count) {
  throw InvalidArgumentError(format_text("%s reads %td --%s file(s), not %s", info.family.c_str(),
                                         std::ranges::count(info.input_flags, flag), flag.c_str(),
                                         actual_count.c_str()));
}

// Assigns `path` to the first input of this flag that has no file yet.
void add_input_path(const ProblemInfo& info, const std::string& flag, const std::string& path,
                    Options& options) {
  options.input_paths.resize(info.input_flags.size());
  for (size_t i = 0; i < info.input_flags.size(); ++i) {
    if (info.input_flags[i] != flag || !options.input_paths[i].empty()) continue;
    options.input_paths[i] = path;
    return;
  }
  throw_file_count_error(info, flag, "more");
}

}  // namespace

std::vector<Flag> make_flags(const Version& version, Options& options) {
  using Text = const std::string&;
  const ProblemInfo info = version.problem.get_info();
  std::vector<Flag> flags;
  flags.reserve(info.options.size());
  for (const Option& option : info.options) {
    flags.push_back({option.name, option.value_name, option.help,
                     [&options, option](Text value) { options.params[option.name] = value; }});
  }
  for (const std::string& name : info.input_flags) {
    if (!flags.empty() && flags.back().name == name) continue;
    flags.push_back(
        {name, "FILE", "your " + name + " (.npy or text); the sizes come from the file",
         [&options, info, name](Text path) { add_input_path(info, name, path, options); }});
  }
  flags.insert(
      flags.end(),
      {{"output", "FILE", "write the result (.npy or text)",
        [&](Text path) { options.output_path = path; }},
       {"print", "", "print the result; the summary goes to stderr",
        [&](Text) { options.print_output = true; }},
       {"print-input", "", "print the input likewise", [&](Text) { options.print_input = true; }},
       {"seed", "N", "seed of the generated input",
        [&](Text text) { options.seed = parse_integer(text, "--seed", 0, UINT64_MAX); }},
       {"csv", "FILE", "append a row for each case", [&](Text path) { options.csv_path = path; }},
       {"sweep", "", "run the cases of the report", [&](Text) { options.sweep = true; }},
       {"case", "SIZES", "run this case too, as 17x19 or 17x19:NAME=VALUE; may be repeated",
        [&options, info](Text text) { options.cases.push_back(parse_case(text, info.max_size)); }},
       {"headline", "", "read the sizes as run.sh's ROWS COLS",
        [&](Text) { options.headline = true; }},
       {"max-seconds", "S",
        format_text("time limit for a case; 0 removes it (default %g)",
                    Options::kDefaultMaxSeconds),
        [&](Text text) { options.max_seconds = parse_time_limit(text); }},
       {"profile", "", "one verified launch and no timing, for Nsight and compute-sanitizer",
        [&](Text) { options.profile = true; }},
       {"help", "", "this text", [&](Text) { options.help = true; }}});
  if (version.device_type.open != open_cpu) flags.push_back(make_device_flag(options.device_index));
  for (const Setting& setting : version.get_all_settings()) {
    flags.push_back({setting.name, "VALUE",
                     setting.help + " (default " + setting.default_value + ")",
                     [&options, setting](Text value) {
                       options.params[setting.name] = setting.canonicalize(value);
                     }});
  }
  return flags;
}

void finish_options(const ProblemInfo& info, const std::string& program_path,
                    const std::vector<std::string>& size_arguments, Options& options) {
  options.program_path = program_path;
  if (!size_arguments.empty())
    options.sizes =
        parse_sizes(size_arguments, "a size", options.headline ? kMaxExtent : info.max_size);
  const std::vector<std::string>& paths = options.input_paths;
  for (size_t i = 1; i < paths.size(); ++i) {
    if (info.input_flags[i] == info.input_flags[i - 1] && paths[i].empty() != paths[i - 1].empty())
      throw_file_count_error(info, info.input_flags[i], std::to_string(i));
  }
  if ((options.sweep || !options.cases.empty()) &&
      (!paths.empty() || !options.output_path.empty() || options.print_output ||
       options.print_input)) {
    throw InvalidArgumentError(
        "--sweep and --case cannot be combined with --input, --output or printing");
  }
  if (!paths.empty() && !paths[0].empty() && (options.sizes || options.params.contains("pattern")))
    throw InvalidArgumentError("--input cannot be combined with sizes or --pattern");
  if (options.headline && size_arguments.size() != 2)
    throw InvalidArgumentError("--headline needs ROWS COLS");
  if (!options.output_path.empty() && io::is_same_file(options.output_path, options.csv_path))
    throw InvalidArgumentError("--output and --csv name the same file");
  reject_overwriting(options, paths);
}

void reject_overwriting(const Options& options, const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    if (!options.output_path.empty() && io::is_same_file(options.output_path, path))
      throw InvalidArgumentError("--output would overwrite " + path);
  }
}

int print_help(const Version& version, const char* program_path, const std::vector<Flag>& flags) {
  const ProblemInfo info = version.problem.get_info();
  std::printf("%s\nUsage: %s %s [options]\n\n", version.description.c_str(), program_path,
              info.size_usage.c_str());
  print_flags(flags);
  std::printf(
      "\nExample: %s %s\n"
      "Exit codes: 0 correct, 1 wrong or failed, 2 bad arguments or input, 77 skipped\n",
      program_path, info.example_arguments.c_str());
  return kExitCorrect;
}

}  // namespace ladder
