// Runs one case at a time: fills the inputs, verifies, times, regenerates the inputs, verifies again.
#pragma once

#include <memory>

#include "harness/results.h"
#include "harness/workload.h"

namespace ladder {

class BenchmarkRunner {
 public:
  BenchmarkRunner(const Version& version, const Options& options, const InputFiles& files);

  // Sets the row's status, error, times and note. Throws if the case cannot be run.
  void run_case(const ScheduledCase& scheduled, const Params& settings, double sampling_seconds,
                Row& row);

 private:
  VerificationResult verify_initial_inputs(Solver& solver);
  VerificationResult verify_regenerated_inputs(Solver& solver);
  bool do_hooks_compute_output(Solver& solver);
  void select_algorithm(Solver& solver);
  void sample_times(Solver& solver, double seconds, bool uses_new_inputs, Row& row);
  double time_next_inputs_ms(Solver& solver, Scope scope, bool are_new);
  bool is_result_cached(Solver& solver, Scope scope, const Timing& timing);
  void print_inputs() const;
  void write_output() const;

  const Version& version_;
  const Options& options_;
  const InputFiles& files_;
  std::unique_ptr<io::OutputFile> output_file_;
  std::unique_ptr<Device> device_;
  std::unique_ptr<Workload> workload_;
  uint64_t timing_seed_;
};

}  // namespace ladder
