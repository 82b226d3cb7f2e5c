// The GPU as a Device.
#pragma once

#include <memory>

#include "harness/device.h"

namespace ladder {

// Makes a GPU the current one. Throws UnsupportedCaseError if there is no GPU or this build has no
// code for it, and InvalidArgumentError if `device_index` is out of range.
std::unique_ptr<Device> open_gpu(int device_index);

// For a library that times its own algorithms.
std::unique_ptr<Device> open_current_gpu();

#ifdef LADDER_EMULATED
constexpr DeviceType kGpu{.name = "emulated", .open = open_gpu, .can_measure_time = false};
#else
constexpr DeviceType kGpu{.name = "gpu", .open = open_gpu};
#endif

}  // namespace ladder
