// The arrays of one case on one device: fills the inputs, runs a version on them, and verifies it.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "harness/integrity.h"
#include "harness/schedule.h"

namespace ladder {

// Null for an input that is generated; empty if all are.
using InputFiles = std::vector<std::unique_ptr<io::ArrayReader>>;

// What a call covers: kernel_ms's launch, or total_ms's copies and launch.
enum class Scope { kKernel, kEndToEnd };

class Workload {
 public:
  Workload(Device& device, const Options& options, const InputFiles& files)
      : device_(device), options_(options), files_(files) {}

  const Context& get_context() const { return context_; }

  // Allocates the arrays, unless the previous case had the same shape.
  void set_case(const ScheduledCase& scheduled, const Params& settings);

  // Each fills the inputs on the host and on the device. The caller notifies the solver.
  void load_initial_inputs();
  void load_regenerated_inputs(uint64_t seed);
  void load_timing_inputs(uint64_t seed);  // like the initial ones, and not for verification

  // Verifies a call on the initial inputs, with a poisoned output.
  VerificationResult verify_initial_call(Solver& solver, Scope scope);
  // Verifies a timed call on regenerated inputs. The output still holds the previous result, as it does
  // between samples, so a version that returns early if the output is written fails.
  VerificationResult verify_regenerated_call(Solver& solver, Scope scope);
  // Verifies the output as it is, and that the version has changed no other memory.
  VerificationResult verify_output(Solver& solver, Scope scope, InputKind kind);

  // Call between loading the inputs and timing them end to end.
  void evict_inputs_from_cpu_caches();
  double time_call_ms(Solver& solver, Scope scope);

 private:
  void upload_inputs();
  void poison_device_inputs();
  uint64_t compute_input_checksum() const;
  void run_end_to_end(Solver& solver);
  bool is_output_still_changing(Scope scope);
  std::string find_memory_error();

  Device& device_;
  const Options& options_;
  const InputFiles& files_;
  Context context_;
  std::optional<GuardedBuffer> guarded_output_;
  uint64_t input_checksum_ = 0;
};

}  // namespace ladder
