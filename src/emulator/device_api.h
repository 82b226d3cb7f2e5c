#pragma once

#include "include/emulator/runtime_api.h"

namespace emulator {

// Stores the error for cudaGetLastError, and returns it.
cudaError_t record_error(cudaError_t error);

}  // namespace emulator
