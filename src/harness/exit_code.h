// How a program ends: its exit codes, and the exceptions that lead to them.
#pragma once

#include <functional>

#include "kernels/support/errors.h"

namespace ladder {

enum ExitCode { kExitCorrect = 0, kExitFailed = 1, kExitBadInput = 2, kExitSkipped = 77 };

constexpr char kOutOfMemoryMessage[] = "cannot allocate host memory: this size does not fit";

// Runs the body of a main function, and converts an exception to one line and an exit code.
int run_guarded(const char* program, const std::function<int()>& body) noexcept;

}  // namespace ladder
