#include "harness/workload.h"

#include <unistd.h>

#include <algorithm>

namespace ladder {
namespace {

VerificationResult make_late_write_error() {
  return {
      .error_message =
          "the output changed after the call returned: work was left on another thread or stream"};
}

}  // namespace

void Workload::set_case(const ScheduledCase& scheduled, const Params& settings) {
  if (!context_.instance || scheduled.instance->get_name() != context_.instance->get_name()) {
    context_ = {};  // frees the previous case's arrays first
    guarded_output_.reset();
    const Layout layout = scheduled.instance->get_layout();
    device_.require_memory(layout.get_array_bytes());
    require_host_memory(layout.get_host_bytes());
    for (const ArraySpec& input : layout.inputs) {
      context_.inputs.push_back(device_.allocate_buffer(size_t(input.get_bytes())));
    }
    // Guards would hide an out-of-bounds access from the emulator and from compute-sanitizer, which
    // name its source line.
    const bool is_for_sanitizer = device_.detects_invalid_accesses() ||
                                  (options_.profile && context_.inputs[0].needs_copies());
    const auto output_bytes = size_t(layout.output.get_bytes());
    context_.output = is_for_sanitizer ? device_.allocate_buffer(output_bytes)
                                       : guarded_output_.emplace(device_, output_bytes).get_array();
  }
  context_.settings = settings;
  context_.instance = scheduled.instance;
  context_.seed = options_.seed;
}

void Workload::load_initial_inputs() {
  if (files_.empty() || std::count(files_.begin(), files_.end(), nullptr) > 0) {
    context_.instance->generate_inputs(context_, options_.seed, InputKind::kGenerated);
  }
  for (size_t index = 0; index < files_.size(); ++index) {
    if (files_[index]) context_.instance->load_input(context_, index, *files_[index]);
  }
  upload_inputs();
  input_checksum_ = compute_input_checksum();
}

void Workload::load_regenerated_inputs(uint64_t seed) {
  context_.instance->generate_inputs(context_, seed, InputKind::kRegenerated);
  upload_inputs();
  input_checksum_ = compute_input_checksum();
}

void Workload::load_timing_inputs(uint64_t seed) {
  context_.instance->generate_inputs(context_, seed, InputKind::kGenerated);
  upload_inputs();
}

VerificationResult Workload::verify_initial_call(Solver& solver, Scope scope) {
  // Only work that is ordered with the default stream is timed. Work that does not wait for that
  // stream runs during the delay, and the poison overwrites its result. Work that the stream does
  // not wait for is overtaken by the download, which is queued before the delay ends.
  if (!options_.profile) device_.delay_queue();
  device_.poison_buffer(context_.output);
  if (scope == Scope::kKernel) {
    solver.rewind();
    solver.launch();
  } else {
    device_.download_buffer(context_.output);
    poison_device_inputs();
    time_call_ms(solver, scope);
  }
  return verify_output(solver, scope,
                       files_.empty() ? InputKind::kGenerated : InputKind::kFromFiles);
}

VerificationResult Workload::verify_regenerated_call(Solver& solver, Scope scope) {
  if (scope == Scope::kEndToEnd) poison_device_inputs();
  time_call_ms(solver, scope);
  return verify_output(solver, scope, InputKind::kRegenerated);
}

// Uploads from memory that is in a CPU core's cache are slow and erratic. Writing the same bytes
// back from the device invalidates those lines.
void Workload::evict_inputs_from_cpu_caches() {
  for (const Buffer& input : context_.inputs) device_.download_buffer(input);
  device_.synchronize_device();
}

double Workload::time_call_ms(Solver& solver, Scope scope) {
  solver.rewind();
  if (scope == Scope::kKernel) return device_.measure_ms([&] { solver.launch(); });
  device_.synchronize_device();
  return measure_wall_ms([&] { run_end_to_end(solver); });
}

void Workload::upload_inputs() {
  for (const Buffer& input : context_.inputs) device_.upload_buffer(input);
}

void Workload::poison_device_inputs() {
  for (const Buffer& input : context_.inputs) device_.poison_buffer(input);
}

uint64_t Workload::compute_input_checksum() const {
  uint64_t checksum = 0;
  for (const Buffer& input : context_.inputs) checksum = 3 * checksum + compute_checksum(input);
  return checksum;
}

void Workload::run_end_to_end(Solver& solver) {
  if (auto* pipeline = dynamic_cast<Pipeline*>(&solver)) {
    pipeline->launch_with_copies();
  } else {
    upload_inputs();
    solver.launch();
    device_.download_buffer(context_.output);
  }
  device_.synchronize_device();
}

// A thread that was left running finishes a small case within the delay, even if a hook joins it
// later. On a large case, verify_output() compares checksums around the verification instead.
bool Workload::is_output_still_changing(Scope scope) {
  constexpr size_t kMaxBytes = 1 << 20;
  constexpr int kDelayMicroseconds = 1000;
  if (context_.output.bytes > kMaxBytes) return false;
  const auto compute_output_checksum = [&] {
    if (scope == Scope::kKernel) device_.download_buffer(context_.output);
    device_.synchronize_device();
    return compute_checksum(context_.output);
  };
  const uint64_t checksum_at_return = compute_output_checksum();
  usleep(kDelayMicroseconds);
  return compute_output_checksum() != checksum_at_return;
}

std::string Workload::find_memory_error() {
  if (guarded_output_) {
    const size_t element_bytes = context_.instance->get_layout().output.element_bytes;
    std::string message = guarded_output_->find_out_of_bounds_write(device_, element_bytes);
    if (!message.empty()) return message;
  }
  bool is_intact = compute_input_checksum() == input_checksum_;
  if (is_intact && context_.output.needs_copies()) {  // then the device's copy
    for (const Buffer& input : context_.inputs) device_.download_buffer(input);
    device_.synchronize_device();
    is_intact = compute_input_checksum() == input_checksum_;
  }
  return is_intact ? "" : "the input was modified";
}

VerificationResult Workload::verify_output(Solver& solver, Scope scope, InputKind kind) {
  if (is_output_still_changing(scope)) return make_late_write_error();
  if (scope == Scope::kKernel) {
    solver.export_output();
    device_.download_buffer(context_.output);
  } else {
    upload_inputs();  // a Pipeline may have uploaded the inputs to other arrays
  }
  device_.synchronize_device();
  const uint64_t output_checksum = compute_checksum(context_.output);
  const std::string memory_error = find_memory_error();
  if (!memory_error.empty()) return {.error_message = memory_error};
  VerificationResult result = context_.instance->verify_output(context_, kind);
  return compute_checksum(context_.output) == output_checksum ? result : make_late_write_error();
}

}  // namespace ladder
