#include "streams.h"

#include <algorithm>
#include <deque>
#include <limits>
#include <utility>

#include "diagnostics.h"
#include "include/emulator/runtime_api.h"
#include "memory.h"

namespace emulator {
namespace {

struct Operation {
  Epoch begin_epoch;
  size_t stream_index;
  const char* name;
};

// The default stream is the first. Handles are never freed, so that a later use is detected.
[[gnu::init_priority(101)]] std::deque<CUstream_st> streams(1);
[[gnu::init_priority(101)]] std::deque<CUevent_st> events;
// In order, from the first that the host has not synchronized with.
[[gnu::init_priority(101)]] std::deque<Operation> operations;
[[gnu::init_priority(101)]] VectorClock host_clock;

void join_clocks(VectorClock& clock, const VectorClock& other) {
  clock.resize(std::max(clock.size(), other.size()));
  for (size_t i = 0; i < other.size(); ++i) clock[i] = std::max(clock[i], other[i]);
}

bool has_finished(const Operation& operation, const VectorClock& clock) {
  return operation.stream_index < clock.size() &&
         operation.begin_epoch <= clock[operation.stream_index];
}

// Returns null if the host has synchronized with the operation that made the access.
const Operation* find_operation(Stamp stamp) {
  if (operations.empty() || stamp < operations.front().begin_epoch) return nullptr;
  return &*std::prev(std::ranges::upper_bound(operations, stamp, {}, &Operation::begin_epoch));
}

template <class Object>
Object& validate_handle(Object* handle, std::deque<Object>& objects, const char* type_name) {
  const auto is_handle = [&](const Object& object) { return &object == handle; };
  if (std::none_of(objects.rbegin(), objects.rend(), is_handle) || handle->is_destroyed) {
    report_fault(format_text("invalid {} handle", type_name),
                 format_text("Create the {} before its first use, and destroy it after its last.",
                             type_name));
  }
  return *handle;
}

CUevent_st& get_event(cudaEvent_t event) { return validate_handle(event, events, "event"); }

// Returns the stream, ordered after the host and after the streams that it implicitly waits for.
CUstream_st& get_ordered_stream(cudaStream_t handle) {
  CUstream_st& stream = handle ? validate_handle(handle, streams, "stream") : streams.front();
  join_clocks(stream.clock, host_clock);
  if (!handle) {
    for (const CUstream_st& other : streams) {
      if (other.flags != cudaStreamNonBlocking) join_clocks(stream.clock, other.clock);
    }
  } else if (stream.flags != cudaStreamNonBlocking) {
    join_clocks(stream.clock, streams.front().clock);
  }
  return stream;
}

cudaError_t synchronize_host(const VectorClock& clock) {
  join_clocks(host_clock, clock);
  while (!operations.empty() && has_finished(operations.front(), host_clock))
    operations.pop_front();
  // The host's clock subsumes a finished stream's, and dropping that keeps the joins short.
  if (operations.empty()) {
    for (CUstream_st& stream : streams) stream.clock.clear();
  }
  return cudaSuccess;
}

}  // namespace

void begin_operation(cudaStream_t handle, const char* name) {
  CUstream_st& stream = get_ordered_stream(handle);
  operation_epoch = advance_epoch();
  // synchronized_epoch only enables a fast path, so a lower bound is enough.
  constexpr size_t kMaxScanCount = 64;
  size_t i = 0;
  while (i < std::min(operations.size(), kMaxScanCount) &&
         has_finished(operations[i], stream.clock))
    ++i;
  synchronized_epoch = i < operations.size() ? operations[i].begin_epoch : operation_epoch;
  stream.clock.resize(std::max(stream.clock.size(), stream.index + 1));
  stream.clock[stream.index] = operation_epoch;
  operations.push_back({operation_epoch, stream.index, name});
}

bool is_before_operation(Stamp stamp) {
  const Operation* operation = find_operation(stamp);
  return !operation || has_finished(*operation, streams[operations.back().stream_index].clock);
}

bool is_before_host(Stamp stamp) {
  const Operation* operation = find_operation(stamp);
  return !operation || has_finished(*operation, host_clock);
}

std::string describe_operation(Stamp stamp) {
  const Operation& operation = *find_operation(stamp);
  if (operation.stream_index == 0) return format_text("{} in the default stream", operation.name);
  return format_text("{} in stream {}", operation.name, operation.stream_index);
}

}  // namespace emulator

using namespace emulator;

cudaError_t cudaDeviceSynchronize() {
  const std::scoped_lock lock(emulator_mutex);
  return synchronize_host(VectorClock(streams.size(), current_epoch));
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  const std::scoped_lock lock(emulator_mutex);
  *stream = &streams.emplace_back(streams.size(), flags);
  return cudaSuccess;
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  const std::scoped_lock lock(emulator_mutex);
  *flags = get_ordered_stream(stream).flags;
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  const std::scoped_lock lock(emulator_mutex);
  validate_handle(stream, streams, "stream").is_destroyed = true;
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  const std::scoped_lock lock(emulator_mutex);
  return synchronize_host(get_ordered_stream(stream).clock);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
  const std::scoped_lock lock(emulator_mutex);
  join_clocks(get_ordered_stream(stream).clock, get_event(event).clock);
  return cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t, cudaStreamCaptureStatus* status) {
  *status = cudaStreamCaptureStatusNone;
  return cudaSuccess;
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  thread_local cudaStreamCaptureMode thread_mode = cudaStreamCaptureModeGlobal;
  std::swap(*mode, thread_mode);
  return cudaSuccess;
}

// The function sees the stream's results, but its return does not synchronize the caller.
cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* user_data) {
  const std::scoped_lock lock(emulator_mutex);
  VectorClock caller_clock = std::exchange(host_clock, get_ordered_stream(stream).clock);
  function(user_data);
  host_clock = std::move(caller_clock);
  return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  const std::scoped_lock lock(emulator_mutex);
  *event = &events.emplace_back(flags);
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  const std::scoped_lock lock(emulator_mutex);
  get_event(event) = {.flags = 0, .is_destroyed = true};
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  const std::scoped_lock lock(emulator_mutex);
  get_event(event).clock = get_ordered_stream(stream).clock;
  event->is_recorded = true;
  return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  const std::scoped_lock lock(emulator_mutex);
  return synchronize_host(get_event(event).clock);
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t stop) {
  const std::scoped_lock lock(emulator_mutex);
  for (const CUevent_st* event : {&get_event(start), &get_event(stop)}) {
    if (!event->is_recorded || event->flags & cudaEventDisableTiming) {
      report_fault("cudaEventElapsedTime got an event that has no time",
                   "Create both events without cudaEventDisableTiming, and record them.");
    }
    for (const Operation& operation : operations) {
      if (has_finished(operation, event->clock) && !has_finished(operation, host_clock)) {
        report_fault("asynchronous result read before synchronization: the time of an event",
                     "Call cudaEventSynchronize on the later event first.");
      }
    }
  }
  *milliseconds = std::numeric_limits<float>::quiet_NaN();
  return cudaSuccess;
}
