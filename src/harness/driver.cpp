#include "harness/driver.h"

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <optional>

#include "harness/exit_code.h"
#include "harness/runner.h"
#include "harness/text.h"

namespace ladder {
namespace {

// Estimates the time of a case from the last smaller one, preferably one with the same params.
class RuntimeEstimator {
 public:
  void record_rate(const ScheduledCase& scheduled, double work_per_second) {
    cost_rates_[scheduled.params] =
        work_per_second * scheduled.instance->get_cost() / scheduled.instance->get_work();
  }

  void skip_if_too_slow(const ScheduledCase& scheduled, double max_seconds) const {
    constexpr double kLaunchesPerCase = 4;  // two verifications, and one sample of each time
    constexpr double kHeadlineLimitFactor = 10;
    auto rate = cost_rates_.find(scheduled.params);
    if (rate == cost_rates_.end()) rate = cost_rates_.find({});
    if (rate == cost_rates_.end() || scheduled.origin == Origin::kUser) return;
    const double seconds = kLaunchesPerCase * scheduled.instance->get_cost() / rate->second;
    if (seconds <= max_seconds * (scheduled.origin == Origin::kHeadline ? kHeadlineLimitFactor : 1))
      return;
    throw UnsupportedCaseError(format_text(
        "would take about %.3g s, over the time limit; --max-seconds 0 removes it", seconds));
  }

 private:
  std::map<Params, double> cost_rates_;
};

Params add_defaults(Params params, const Version& version) {
  for (const Setting& setting : version.get_all_settings())
    params.insert({setting.name, setting.default_value});
  return params;
}

Row make_result_row(const Version& version, const Options& options,
                    const ScheduledCase& scheduled) {
  const ProblemInfo info = version.problem.get_info();
  Params params = scheduled.params;
  if (options.seed != Options::kDefaultSeed) params["seed"] = std::to_string(options.seed);
  if (!options.input_paths.empty()) params["pattern"] = "file";
  return {.family = info.family,
          .version = version.name,
          .case_name = scheduled.instance->get_name(),
          .params = format_params(params),
          .settings = format_params(add_defaults(params, version)),
          .rate_unit = info.rate_unit,
          .precision = info.precision,
          .device = version.device_type.name,
          .is_headline = scheduled.origin == Origin::kHeadline};
}

// Runs `body`, and records an exception in the row, unless the user's input caused it.
void record_outcome(Row& row, Origin origin, const std::function<void()>& body) {
  const auto record_error = [&](Status status, const char* message) {
    row.status = status;
    row.note = message;
  };
  // An edge case is small, so if it runs out of memory the version is at fault.
  const Status out_of_memory_status = origin == Origin::kEdge ? Status::kFailed : Status::kSkipped;
  try {
    body();
  } catch (const UnsupportedCaseError& error) {
    record_error(Status::kSkipped, error.what());
  } catch (const OutOfMemoryError& error) {
    if (origin == Origin::kUser) throw;
    record_error(out_of_memory_status, error.what());
  } catch (const std::bad_alloc&) {
    if (origin == Origin::kUser) throw;
    record_error(out_of_memory_status, kOutOfMemoryMessage);
  } catch (const InvalidArgumentError&) {
    throw;
  } catch (const io::FileError&) {
    throw;
  } catch (const std::exception& error) {
    record_error(Status::kFailed, error.what());
  }
}

// run.sh measures a program's timeout from this file's modification time, and reports the command
// in it after a crash or a timeout.
void write_progress_file(const ScheduledCase& scheduled) {
  const char* path = std::getenv("LADDER_PROGRESS_FILE");
  if (std::FILE* file = path ? std::fopen(path, "w") : nullptr) {
    std::fprintf(file, "%s\n", scheduled.command.c_str());
    std::fclose(file);
  }
}

}  // namespace

void print_row(const Row& row, const Options& options) {
  const bool uses_stdout =
      row.status == Status::kOk && !options.print_output && !options.print_input;
  std::fprintf(uses_stdout ? stdout : stderr, "%s\n", format_summary(row).c_str());
  std::fflush(stdout);
}

int run_cases(const Version& version, const Options& options,
              const std::function<void(const Row&, const Options&)>& report_row) {
  InputFiles files;
  std::vector<io::Shape> file_shapes;
  for (const std::string& path : options.input_paths) {
    files.push_back(path.empty() ? nullptr : std::make_unique<io::ArrayReader>(path));
    file_shapes.push_back(path.empty() ? io::Shape{} : files.back()->get_shape());
  }
  const std::vector<ScheduledCase> schedule = schedule_cases(version, options, file_shapes);
  for (const ScheduledCase& scheduled : schedule) {
    if (scheduled.origin == Origin::kHeadline)
      require_host_memory(scheduled.instance->get_layout().get_host_bytes());
  }

  BenchmarkRunner runner(version, options, files);
  std::optional<CsvFile> csv;
  if (!options.csv_path.empty())
    csv.emplace(options.csv_path, version.problem.get_info().metric_columns);
  RuntimeEstimator estimator;
  const double time_limit_seconds =
      std::isinf(options.max_seconds) ? Options::kDefaultMaxSeconds : options.max_seconds;
  int skipped_edge_count = 0;
  bool has_ok_row = false, has_wrong_row = false;
  for (const ScheduledCase& scheduled : schedule) {
    const Origin origin = scheduled.origin;
    write_progress_file(scheduled);
    Row row = make_result_row(version, options, scheduled);
    // A sweep has many cases, so it samples each time for a smaller fraction of the limit.
    const double sampling_seconds = time_limit_seconds * (origin == Origin::kSweep ? 0.04 : 0.2);
    record_outcome(row, origin, [&] {
      estimator.skip_if_too_slow(scheduled, options.max_seconds);
      runner.run_case(scheduled, add_defaults(scheduled.params, version), sampling_seconds, row);
    });
    if (row.kernel) estimator.record_rate(scheduled, row.rate);
    const bool is_faulty = row.status == Status::kWrong || row.status == Status::kFailed;
    skipped_edge_count += origin == Origin::kEdge && row.status == Status::kSkipped;
    if (row.kernel && skipped_edge_count > 0) {
      row.note =
          join_text({row.note, format_text("declined %d edge case(s)", skipped_edge_count)}, "; ");
    }
    const bool is_preliminary = origin == Origin::kCalibration || origin == Origin::kEdge;
    if (is_preliminary && !is_faulty && version.device_type.can_measure_time) continue;
    if (is_faulty && origin != Origin::kUser) row.note += "; to reproduce: " + scheduled.command;

    report_row(row, options);
    if (csv) csv->append_row(row);
    // A failure ends the run, because a CUDA error persists through all later calls.
    if (row.status == Status::kFailed || (is_faulty && origin == Origin::kEdge)) return kExitFailed;
    has_ok_row |= row.status == Status::kOk;
    has_wrong_row |= row.status == Status::kWrong;
  }
  return has_wrong_row ? kExitFailed : has_ok_row ? kExitCorrect : kExitSkipped;
}

}  // namespace ladder
