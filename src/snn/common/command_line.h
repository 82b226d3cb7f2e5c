// The command line of the family's versions, which follows the course's grading script: the
// positional argument is the weights directory, and the output is the line SECONDS:ACCURACY.
#pragma once

#include <string>

#include "harness/version.h"
#include "snn/common/dataset.h"

namespace snn {

// The directory that --weights selects, and the test set that --data selects.
std::string get_weights_directory(const ladder::Params& options);
Dataset find_test_set(const ladder::Params& options);

// Returns the exit code.
int run_command_line(const ladder::Version& version, int argc, char** argv);

}  // namespace snn
