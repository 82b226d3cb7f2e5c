// The CPU as a Device, and the host's memory, clock and threads.
#pragma once

#include <functional>
#include <memory>

#include "harness/case.h"
#include "harness/device.h"

namespace ladder {

std::unique_ptr<Device> open_cpu(int device_index = 0);
constexpr DeviceType kCpu{.name = "cpu", .open = open_cpu};

// Both throw OutOfMemoryError, with the required and the free bytes, if the memory is insufficient.
void require_bytes(double required_bytes, double free_bytes, const char* memory_name);
void require_host_memory(double bytes);

// Time on a steady clock.
double measure_wall_ms(const std::function<void()>& function);

// Sets the number of OpenMP threads. If that is one for each CPU, and OMP_PROC_BIND is not set,
// each is bound to one CPU, because two threads that share a CPU stall barriers for milliseconds.
void set_thread_count(int count);
// Lets the calling thread run on any CPU again.
void unbind_thread();

// --threads, which defaults to OMP_NUM_THREADS. A sweep tries the powers of two below that.
Setting make_threads_setting();

}  // namespace ladder
