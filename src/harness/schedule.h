// The cases that a command line requests, in the order in which they run.
#pragma once

#include <vector>

#include "harness/options.h"

namespace ladder {

enum class Origin {
  kUser,         // always run; a size that does not fit in memory is an error
  kHeadline,     // run.sh's case, skipped only if it would take far longer than the time limit
  kSweep,        // skipped if it would exceed the time limit
  kCalibration,  // run to estimate the time of a large headline case, and not recorded
  kEdge,         // verified before a headline case or a sweep, and recorded only if it fails
};

struct ScheduledCase {
  std::shared_ptr<const ProblemInstance> instance;
  Params params;  // the settings that differ from their defaults
  Origin origin;
  std::string command;  // a shell command that runs this case
};

// The edge cases come first. No other case occurs twice, and a sweep is in ascending order of cost.
// A device that cannot measure time gets the edge cases instead of a headline case or a sweep.
std::vector<ScheduledCase> schedule_cases(const Version& version, const Options& options,
                                          const std::vector<io::Shape>& file_shapes);

}  // namespace ladder
