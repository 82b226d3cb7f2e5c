#include "harness/runner.h"

#include <algorithm>
#include <cstdio>

#include "harness/text.h"

namespace ladder {
namespace {

// A version that makes its own copies is also verified with them, since they are timed too.
bool is_pipeline(Solver& solver) { return dynamic_cast<Pipeline*>(&solver) != nullptr; }

void record_verification(const VerificationResult& result, Row& row) {
  row.status = result.error_message.empty() ? Status::kOk : Status::kWrong;
  // An error such as a modified input is found before any error is computed.
  const bool has_error = result.error_message.empty() || result.error != 0;
  row.error = has_error ? std::optional(result.error) : std::nullopt;
  row.tolerance = has_error ? std::optional(result.tolerance) : std::nullopt;
}

}  // namespace

BenchmarkRunner::BenchmarkRunner(const Version& version, const Options& options,
                                 const InputFiles& files)
    : version_(version), options_(options), files_(files), timing_seed_(options.seed) {
  if (options.output_path.empty()) return;
  io::check_array_name(options.output_path);
  output_file_ = std::make_unique<io::OutputFile>(options.output_path);
}

void BenchmarkRunner::run_case(const ScheduledCase& scheduled, const Params& settings,
                               double sampling_seconds, Row& row) {
  if (!device_) {
    device_ = version_.device_type.open(options_.device_index);
    workload_ = std::make_unique<Workload>(*device_, options_, files_);
  }
  const bool is_edge_case = scheduled.origin == Origin::kEdge;
  workload_->set_case(scheduled, settings);
  if (settings.contains("threads")) set_thread_count(std::stoi(settings.at("threads")));
  workload_->load_initial_inputs();  // first, so that a library tunes itself on real data
  if (options_.print_input && !is_edge_case) print_inputs();

  const std::unique_ptr<Solver> solver = version_.make_solver(workload_->get_context());
  solver->import_inputs();
  select_algorithm(*solver);
  const VerificationResult initial = verify_initial_inputs(*solver);
  if (!is_edge_case) write_output();
  std::vector<std::string> notes = {initial.error_message, solver->note(), initial.note};
  for (const auto& file : files_) notes.push_back(file ? file->get_note() : "");
  row.note = join_text(notes, "; ");
  row.code_path = solver->get_code_path();
  row.workspace_bytes = solver->get_workspace_bytes();
  row.metrics = initial.metrics;
  record_verification(initial, row);
  if (row.status != Status::kOk) return;

  if (!options_.profile) {
    Row timed_row = row;
    if (!is_edge_case && version_.device_type.can_measure_time)
      sample_times(*solver, sampling_seconds, false, timed_row);
    const VerificationResult regenerated = verify_regenerated_inputs(*solver);
    if (!regenerated.error_message.empty()) {
      record_verification(regenerated, row);
      row.note = "after the input changed, " + regenerated.error_message;
      row.metrics.clear();
      return;
    }
    if (is_edge_case && do_hooks_compute_output(*solver)) {
      row.note = "the output is right without launch(): an untimed hook computes it";
      record_verification({.error_message = row.note}, row);
      return;
    }
    if (timed_row.kernel && timed_row.total &&
        (is_result_cached(*solver, Scope::kKernel, *timed_row.kernel) ||
         (is_pipeline(*solver) && is_result_cached(*solver, Scope::kEndToEnd, *timed_row.total)))) {
      sample_times(*solver, sampling_seconds, true, timed_row);
      timed_row.note =
          join_text({row.note, "faster on a repeated input, so timed on new inputs"}, "; ");
    }
    row = timed_row;
  }
  if (output_file_ && !is_edge_case) output_file_->commit_file();
}

VerificationResult BenchmarkRunner::verify_initial_inputs(Solver& solver) {
  VerificationResult result = workload_->verify_initial_call(solver, Scope::kKernel);
  if (!result.error_message.empty() || !is_pipeline(solver)) return result;
  return workload_->verify_initial_call(solver, Scope::kEndToEnd);
}

// Each scope gets different inputs, so that the output of the previous call is never correct.
VerificationResult BenchmarkRunner::verify_regenerated_inputs(Solver& solver) {
  workload_->load_regenerated_inputs(options_.seed);
  solver.import_inputs();
  VerificationResult result = workload_->verify_regenerated_call(solver, Scope::kKernel);
  if (!result.error_message.empty() || !is_pipeline(solver)) return result;
  workload_->load_regenerated_inputs(options_.seed + 1);
  solver.import_inputs();
  return workload_->verify_regenerated_call(solver, Scope::kEndToEnd);
}

bool BenchmarkRunner::do_hooks_compute_output(Solver& solver) {
  constexpr size_t kMinInputBytes = 4000;  // below this, a stale output can be correct by chance
  if (workload_->get_context().inputs[0].bytes < kMinInputBytes) return false;
  workload_->load_regenerated_inputs(options_.seed + 2);
  solver.import_inputs();
  solver.rewind();
  return workload_->verify_output(solver, Scope::kKernel, InputKind::kRegenerated)
      .error_message.empty();
}

void BenchmarkRunner::select_algorithm(Solver& solver) {
  for (; solver.has_next_algorithm(); solver.select_next_algorithm()) {
    if (!verify_initial_inputs(solver).error_message.empty()) continue;
    const bool has_passed = verify_regenerated_inputs(solver).error_message.empty();
    workload_->load_initial_inputs();
    solver.import_inputs();
    if (has_passed) return;
  }
}

void BenchmarkRunner::sample_times(Solver& solver, double seconds, bool uses_new_inputs, Row& row) {
  const auto sample_scope = [&](Scope scope) {
    if (scope == Scope::kEndToEnd) workload_->evict_inputs_from_cpu_caches();
    const auto measure_ms = [&] {
      return uses_new_inputs ? time_next_inputs_ms(solver, scope, true)
                             : workload_->time_call_ms(solver, scope);
    };
    return sample_timing(measure_ms, seconds);
  };
  const Context& context = workload_->get_context();
  const Timing kernel = sample_scope(Scope::kKernel);
  const Timing total = context.output.needs_copies() ? sample_scope(Scope::kEndToEnd) : kernel;
  row.kernel = kernel;
  row.total = total;
  const Timing& rate_timing = version_.problem.get_info().is_rate_end_to_end ? total : kernel;
  row.rate = context.instance->get_work() / (rate_timing.median / 1000);
}

// Repeated inputs are generated again too, so that both kinds leave the hardware caches alike.
double BenchmarkRunner::time_next_inputs_ms(Solver& solver, Scope scope, bool are_new) {
  workload_->load_timing_inputs(are_new ? ++timing_seed_ : timing_seed_);
  if (are_new) solver.import_inputs();
  if (scope == Scope::kEndToEnd) workload_->evict_inputs_from_cpu_caches();
  return workload_->time_call_ms(solver, scope);
}

// The samples repeat one input, so a correct cache would pass every verification. Each trial compares
// a call on new inputs with the samples, and then with a later call on the same inputs.
bool BenchmarkRunner::is_result_cached(Solver& solver, Scope scope, const Timing& timing) {
  constexpr double kMaxCacheHitMsPerByte = 1e-5;  // a hit only reads inputs and writes the output
  const double array_bytes = workload_->get_context().instance->get_layout().get_array_bytes();
  if (!files_.empty() || timing.median > 1 + kMaxCacheHitMsPerByte * array_bytes) return false;

  // Both calls of a trial follow the same warm-up, which also lets a cache learn the inputs.
  const auto time_after_warm_up_ms = [&](bool are_new) {
    constexpr double kWarmUpMs = 4;
    for (double elapsed_ms = 0; elapsed_ms < kWarmUpMs;) {
      elapsed_ms += measure_wall_ms([&] { workload_->time_call_ms(solver, scope); });
    }
    return time_next_inputs_ms(solver, scope, are_new);
  };
  constexpr double kMinSlowdown = 1.5;
  constexpr int kRequiredSlowCount = 8, kMaxOtherCount = 2;
  int slow_count = 0, other_count = 0;
  while (slow_count < kRequiredSlowCount &&
         other_count <= std::min(slow_count + 1, kMaxOtherCount)) {
    const double new_ms = time_after_warm_up_ms(true);
    const bool is_slow = new_ms > kMinSlowdown * timing.median &&
                         new_ms > kMinSlowdown * time_after_warm_up_ms(false);
    ++(is_slow ? slow_count : other_count);
  }
  return slow_count == kRequiredSlowCount;
}

void BenchmarkRunner::print_inputs() const {
  const Context& context = workload_->get_context();
  for (size_t i = 0; i < context.inputs.size(); ++i) {
    if (i > 0) std::putchar('\n');
    context.instance->print_input(context, i);
  }
  if (options_.print_output) std::putchar('\n');
}

// A wrong result is printed too, for debugging. The file is committed only if verification passes.
void BenchmarkRunner::write_output() const {
  const Context& context = workload_->get_context();
  const ArraySpec spec = context.instance->get_layout().output;
  const io::Values values = spec.cast_values(context.output.host.get());
  if (options_.print_output) io::print_array(stdout, values, spec.shape);
  if (output_file_) io::write_array(*output_file_, values, spec.shape);
}

}  // namespace ladder
