// What a version's main() calls:
//
//   int main(int argc, char** argv) { return ladder::on_gpu(launch).run(argc, argv); }
//
// `launch` takes the family's Job, whose type tells the harness which problem the version solves.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "harness/block.h"
#include "harness/cpu.h"
#include "harness/problem.h"
#include "kernels/support/errors.h"
#ifdef __CUDACC__
#include "harness/gpu.cuh"
#include "kernels/cuda/resources.cuh"
#endif

// The build defines these from the version's file name and opening comment.
#ifndef LADDER_NAME
#define LADDER_NAME "unnamed"
#define LADDER_ABOUT ""
#endif

namespace ladder {

// The base of a version that keeps state between launches, such as a handle, streams or a
// workspace. Its constructor takes the Job and is not timed.
class Solver {
 public:
  virtual ~Solver() = default;
  // Computes the output on the device from the input on the device. kernel_ms times this.
  virtual void launch() = 0;

  // The CSV columns of these names, which are read after the first launch has finished.
  virtual std::string note() { return {}; }
  virtual std::string get_code_path() { return {}; }
  virtual std::optional<size_t> get_workspace_bytes() { return {}; }

  // Untimed hooks for a version that keeps its own copy of the arrays. They are called after each
  // change of the inputs, before each launch, and before each verification.
  virtual void import_inputs() {}
  virtual void rewind() {}
  virtual void export_output() {}

  // A library with several algorithms starts with the fastest. If that fails verification, the
  // harness selects the next one.
  virtual bool has_next_algorithm() const { return false; }
  virtual void select_next_algorithm() {}
};

// The base of a version whose lesson is the copies, and which therefore makes them itself.
class Pipeline : public Solver {
 public:
  // Computes the output on the host from the input on the host. total_ms times this.
  virtual void launch_with_copies() = 0;
};

struct Version {
  std::string name, description;
  const Problem& problem;
  DeviceType device_type;
  std::function<std::unique_ptr<Solver>(const Context&)> make_solver;
  std::vector<Setting> settings = {};
  bool has_hard_cases = false;

  Version& with(const Setting& setting) {
    settings.push_back(setting);
    return *this;
  }
  Version& with_block(const std::string& default_value,
                      const std::vector<std::string>& swept_values = {}) {
    return with(make_block_setting(default_value, swept_values));
  }
  Version& with_threads() { return with(make_threads_setting()); }
  // For the tuned versions and their peers: adds Problem::get_hard_cases() to the sweep.
  Version& with_hard_cases() {
    has_hard_cases = true;
    return *this;
  }

  // The family's settings, followed by the version's.
  std::vector<Setting> get_all_settings() const;

  // Parses the command line, verifies and times its cases, and returns the exit code.
  int run(int argc, char** argv) const noexcept;
};

// ---- The forms of a version ---------------------------------------------------------------------

template <class Job, class MakeSolver>
Version make_version(DeviceType device_type, MakeSolver make_solver) {
  return {LADDER_NAME, LADDER_ABOUT, Job::problem(), device_type,
          [=](const Context& context) { return make_solver(Job(context)); }};
}

// A function, with an optional untimed function that initializes its tables.
template <class Job>
Version make_version(DeviceType device_type, void (*function)(const Job&), void (*set_up)()) {
  struct FunctionSolver : Solver {
    FunctionSolver(const Job& job, void (*launcher)(const Job&)) : job_(job), function_(launcher) {}
    void launch() override { function_(job_); }
    Job job_;
    void (*function_)(const Job&);
  };
  return make_version<Job>(device_type, [=](const Job& job) {
    if (set_up) set_up();
    return std::make_unique<FunctionSolver>(job, function);
  });
}

template <class Job, class DerivedSolver>
std::unique_ptr<Solver> construct_solver(const Job& job) {
  return std::make_unique<DerivedSolver>(job);
}

template <class Job>
Version on_cpu(void (*launch)(const Job&), void (*set_up)() = nullptr) {
  return make_version(kCpu, launch, set_up);
}
// A class that is derived from Solver.
template <class Job, class DerivedSolver>
Version on_cpu() {
  return make_version<Job>(kCpu, construct_solver<Job, DerivedSolver>);
}
// A function that returns the Solver for a job.
template <class Job>
Version on_cpu(std::unique_ptr<Solver> (*make_solver)(const Job&)) {
  return make_version<Job>(kCpu, make_solver);
}

#ifdef __CUDACC__
template <class Job>
Version on_gpu(void (*launch)(const Job&), void (*set_up)() = nullptr) {
  return make_version(kGpu, launch, set_up);
}
template <class Job, class DerivedSolver>
Version on_gpu() {
  return make_version<Job>(kGpu, construct_solver<Job, DerivedSolver>);
}
template <class Job>
Version on_gpu(std::unique_ptr<Solver> (*make_solver)(const Job&)) {
  return make_version<Job>(kGpu, make_solver);
}
#endif

}  // namespace ladder
