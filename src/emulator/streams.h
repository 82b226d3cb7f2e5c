// The order of stream operations. Each runs to completion when it is queued; vector clocks record
// which operations a GPU would be required to finish first.
#pragma once

#include <string>
#include <vector>

#include "epoch.h"
#include "include/emulator/entry_points.h"

namespace emulator {

// By stream index: the stream's operations before this epoch have finished.
using VectorClock = std::vector<Epoch>;

}  // namespace emulator

struct CUstream_st {
  size_t index;
  unsigned flags;
  bool is_destroyed = false;
  emulator::VectorClock clock = {};
};

struct CUevent_st {
  unsigned flags;
  bool is_destroyed = false, is_recorded = false;
  emulator::VectorClock clock = {};
};

namespace emulator {

// Every access before this epoch is ordered before the current operation.
inline Epoch synchronized_epoch = 0;
inline Epoch operation_epoch = 0;  // when the current operation began

// Starts a kernel, copy or fill, which lasts until the next one starts. `name` must outlive it.
void begin_operation(cudaStream_t stream, const char* name);

// Whether the stamped access is known to have finished, for the current operation or the host.
bool is_before_operation(Stamp stamp);
bool is_before_host(Stamp stamp);

// Such as "cudaMemcpyAsync in stream 2".
std::string describe_operation(Stamp stamp);

}  // namespace emulator
