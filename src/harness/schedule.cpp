#include "harness/schedule.h"

#include <algorithm>

#include "harness/text.h"

namespace ladder {
namespace {

// Appends a copy of each of `base_cases` for each swept value of `setting`.
void vary_setting(const std::vector<Case>& base_cases, const Setting& setting,
                  std::vector<Case>& cases) {
  for (Case varied_case : base_cases) {
    for (const std::string& value : setting.swept_values) {
      varied_case.params[setting.name] = value;
      cases.push_back(varied_case);
    }
  }
}

class Scheduler {
 public:
  Scheduler(const Version& version, const Options& options,
            const std::vector<io::Shape>& file_shapes)
      : version_(version),
        problem_(version.problem),
        options_(options),
        file_shapes_(file_shapes) {}

  std::vector<ScheduledCase> cases;

  // `unresolved` has the sizes as the user types them: ROWS COLS for a headline or calibration case.
  ScheduledCase resolve_case(Case unresolved, Origin origin) const {
    const bool is_headline = origin == Origin::kHeadline || origin == Origin::kCalibration;
    const Sizes& sizes = unresolved.sizes;
    unresolved.params.insert(options_.params.begin(), options_.params.end());  // keeps the case's
    CaseRequest request{
        is_headline ? problem_.get_headline_sizes(sizes[0], sizes[1]) : sizes, {}, file_shapes_};
    for (const Option& option : problem_.get_info().options)
      request.options.insert(unresolved.params.extract(option.name));
    const Params params = canonicalize_params(unresolved.params);
    Params flags = params;
    flags.insert(request.options.begin(), request.options.end());
    return {problem_.make_instance(request), params, origin,
            format_command(sizes, is_headline, flags)};
  }

  void add_case(const ScheduledCase& new_case) {
    const auto is_equal = [&](const ScheduledCase& other) {
      return other.instance->get_name() == new_case.instance->get_name() &&
             other.params == new_case.params;
    };
    if (std::ranges::none_of(cases, is_equal)) cases.push_back(new_case);
  }

  void add_headline_case(const Sizes& sizes) {
    constexpr int64_t kCalibrationSide = 512;
    constexpr double kCalibrationWorkRatio = 64;
    const ScheduledCase headline = resolve_case({sizes}, Origin::kHeadline);
    const ScheduledCase calibration =
        resolve_case({{std::min(sizes[0], kCalibrationSide), std::min(sizes[1], kCalibrationSide)}},
                     Origin::kCalibration);
    const bool is_only_timed = !options_.print_output && !options_.print_input &&
                               options_.output_path.empty() && !options_.profile;
    if (is_only_timed && !options_.sweep &&
        headline.instance->get_work() > kCalibrationWorkRatio * calibration.instance->get_work()) {
      add_case(calibration);
    }
    add_case(headline);
  }

  void add_sweep_cases() {
    std::vector<Case> sweep_cases = problem_.get_sweep_cases();
    if (version_.has_hard_cases)
      std::ranges::copy(problem_.get_hard_cases(), std::back_inserter(sweep_cases));
    for (const Setting& setting : version_.settings)
      vary_setting(problem_.get_setting_cases(setting), setting, sweep_cases);
    for (const Case& sweep_case : sweep_cases) add_case(resolve_case(sweep_case, Origin::kSweep));
    std::ranges::stable_sort(cases, {},
                             [](const ScheduledCase& each) { return each.instance->get_cost(); });
  }

  // A sweep ranks the other values of the version's settings too, so it also verifies them.
  void add_edge_cases() {
    std::vector<Case> edge_cases = problem_.get_edge_cases();
    for (const Setting& setting :
         options_.sweep ? version_.get_all_settings() : problem_.get_info().settings)
      vary_setting(problem_.get_edge_cases(), setting, edge_cases);
    for (const Case& edge_case : edge_cases) {
      try {
        add_case(resolve_case(edge_case, Origin::kEdge));
      } catch (const InvalidArgumentError&) {
        continue;  // the user's options need larger sizes, as --kernel 9 --pad 0 does
      }
    }
  }

 private:
  // Gives each value its one spelling and removes the defaults, so that equal cases compare equal.
  Params canonicalize_params(const Params& params) const {
    const std::vector<Setting> settings = version_.get_all_settings();
    Params canonical_params;
    for (const auto& [name, text] : params) {
      const auto setting = std::ranges::find(settings, name, &Setting::name);
      if (setting == settings.end())
        throw InvalidArgumentError("this version has no setting " + name);
      const std::string value = setting->canonicalize(text);
      if (value != setting->default_value) canonical_params[name] = value;
    }
    return canonical_params;
  }

  std::string format_command(const Sizes& sizes, bool is_headline, Params flags) const {
    std::vector<std::string> arguments = {options_.program_path, "--case", format_sizes(sizes)};
    if (is_headline)
      arguments = {options_.program_path, "--headline", std::to_string(sizes[0]),
                   std::to_string(sizes[1])};
    if (options_.seed != Options::kDefaultSeed) flags["seed"] = std::to_string(options_.seed);
    if (options_.device_index != 0) flags["device"] = std::to_string(options_.device_index);
    for (const auto& [name, value] : flags) arguments.insert(arguments.end(), {"--" + name, value});
    std::ranges::transform(arguments, arguments.begin(), quote_for_shell);
    return join_text(arguments, " ");
  }

  const Version& version_;
  const Problem& problem_;
  const Options& options_;
  const std::vector<io::Shape>& file_shapes_;
};

}  // namespace

std::vector<ScheduledCase> schedule_cases(const Version& version, const Options& options,
                                          const std::vector<io::Shape>& file_shapes) {
  const ProblemInfo info = version.problem.get_info();
  for (const io::Shape& shape : file_shapes) {
    if (!shape.empty() && std::ranges::max(shape) > info.max_size)
      throw InvalidArgumentError("an input has more than " + std::to_string(info.max_size) +
                                 " rows or columns");
  }
  Scheduler requested(version, options, file_shapes), edges(version, options, file_shapes);
  if (options.headline && file_shapes.empty()) {
    requested.add_headline_case(options.sizes.value_or(Sizes{}));
  } else if (options.sizes || !file_shapes.empty()) {
    requested.add_case(requested.resolve_case({options.sizes.value_or(Sizes{})}, Origin::kUser));
  }
  for (const Case& user_case : options.cases)
    requested.add_case(requested.resolve_case(user_case, Origin::kUser));
  if (options.sweep) requested.add_sweep_cases();
  if (requested.cases.empty())
    throw InvalidArgumentError("give the sizes (" + info.size_usage + ") or --input; see --help");
  if (!(options.headline || options.sweep) || options.profile || !file_shapes.empty())
    return requested.cases;

  edges.add_edge_cases();
  if (version.device_type.can_measure_time)
    std::ranges::copy(requested.cases, std::back_inserter(edges.cases));
  return edges.cases;
}

}  // namespace ladder
