// Runs the cases of a command line, and reports each as a row.
#pragma once

#include <functional>

#include "harness/options.h"
#include "harness/results.h"

namespace ladder {

// Prints the row's summary: on stdout if it is ok and no array is printed there, else on stderr.
void print_row(const Row& row, const Options& options);

// Calls `report_row` for each row that is recorded, and returns the exit code.
int run_cases(const Version& version, const Options& options,
              const std::function<void(const Row&, const Options&)>& report_row);

}  // namespace ladder
