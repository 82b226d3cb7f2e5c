#include "scheduler.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>
#include <utility>

#include "access_checks.h"
#include "async_copies.h"
#include "counters.h"
#include "diagnostics.h"
#include "fiber.h"

namespace emulator {

// Device code sees these as the constants threadIdx, blockIdx, blockDim, gridDim and lane_index.
uint3 exported_thread_index __asm__("emulator_thread_index");
uint3 exported_block_index __asm__("emulator_block_index");
uint3 exported_block_size __asm__("emulator_block_size");
uint3 exported_grid_size __asm__("emulator_grid_size");
unsigned exported_lane_index __asm__("emulator_lane_index");

namespace {

struct Barrier {
  SourceLine source_line;
  unsigned arrived_count, predicate_count;
  int result;
  Thread* first_thread;
};

Warp warps[kMaxBlockThreads / kLaneCount];
unsigned thread_count, warp_count, live_thread_count;
Barrier barrier;
SourceLine convergence_lines[kMaxBlockThreads];
const Thread* last_exited_thread;
void* host_context;
Thread* deadlocked_thread = nullptr;

bool operator==(SourceLine a, SourceLine b) {
  return a.line == b.line && (a.file == b.file || std::strcmp(a.file, b.file) == 0);
}

Thread* get_lanes(const Warp& warp) { return &threads[(&warp - warps) * kLaneCount]; }
unsigned get_lane_bit(const Thread& thread) { return 1u << thread.rank % kLaneCount; }

template <class Function>
void for_each_lane(unsigned mask, Function function) {
  for (; mask != 0; mask &= mask - 1) function(std::countr_zero(mask));
}

// ---- Choosing the next thread -------------------------------------------------------------------

// The lanes that reached the same __activemask() while no other lane could run are converged.
void release_converging_lanes(Warp& warp) {
  Thread* lanes = get_lanes(warp);
  for_each_lane(warp.converging_mask, [&](int lane) {
    lanes[lane].value = 0;
    for_each_lane(warp.converging_mask, [&](int other) {
      if (convergence_lines[lanes[lane].rank] == convergence_lines[lanes[other].rank])
        lanes[lane].value |= int64_t{1} << other;
    });
  });
  warp.ready_mask = std::exchange(warp.converging_mask, 0);
}

// Returns null if no thread of the block can run.
Warp* find_ready_warp(Warp* warp) {
  if (warp->converging_mask != 0) {
    release_converging_lanes(*warp);
    return warp;
  }
  flush_requests();
  for (int pass = 0; pass < 2; ++pass) {
    for (unsigned i = 0; i < warp_count; ++i) {
      if (++warp == warps + warp_count) warp = warps;
      if (warp->ready_mask != 0) return warp;
    }
    for (Warp& other : std::span(warps, warp_count))
      other.ready_mask = std::exchange(other.yielded_mask, 0);
  }
  return nullptr;
}

// Resumes a waiting thread, so that it reports the deadlock with its call stack.
Thread* select_deadlocked_thread() {
  const auto is_waiting = [](const Warp& warp) { return warp.waiting_mask != 0; };
  const Warp* warp = std::find_if(warps, warps + warp_count, is_waiting);
  return deadlocked_thread = warp == warps + warp_count
                                 ? barrier.first_thread
                                 : get_lanes(*warp) + std::countr_zero(warp->waiting_mask);
}

Thread* select_next_thread(Warp* warp) {
  if (warp->ready_mask == 0) warp = find_ready_warp(warp);
  if (!warp) return live_thread_count == 0 ? nullptr : select_deadlocked_thread();
  Thread* thread = get_lanes(*warp) + std::countr_zero(warp->ready_mask);
  warp->ready_mask &= warp->ready_mask - 1;
  return thread;
}

void activate_thread(Thread* thread) {
  current_thread = thread;
  exported_thread_index = thread->index;
  exported_lane_index = thread->rank % kLaneCount;
}

void run_fiber();

void switch_to_thread(void** saved_context, Thread* thread) {
  activate_thread(thread);
  if (!thread->context) {
    thread->stack = acquire_stack();
    thread->context = make_context(thread->stack, run_fiber);
  }
  switch_context(saved_context, thread->context);
}

// Returns once the calling thread is ready again, or has been selected to report a deadlock.
void suspend_thread(Warp* preferred_warp = current_thread->warp) {
  verify_concurrent_writes();
  Thread* thread = current_thread;
  Thread* next = select_next_thread(preferred_warp);
  if (next != thread) switch_to_thread(&thread->context, next);
}

// ---- Warp operations ----------------------------------------------------------------------------

void order_lanes(Warp& warp, unsigned mask) {
  advance_epoch();
  if (mask == warp.live_mask) {
    warp.barrier_epoch = current_epoch;
    return;
  }
  Epoch joined[kLaneCount] = {};
  for_each_lane(mask, [&](int lane) {
    std::ranges::transform(joined, warp.lane_epochs[lane], joined, std::ranges::max);
    joined[lane] = current_epoch;
  });
  for_each_lane(mask, [&](int lane) { std::ranges::copy(joined, warp.lane_epochs[lane]); });
}

int64_t combine_values(WarpOperation operation, int64_t a, int64_t b) {
  switch (operation) {
    case WarpOperation::kAdd:
      return a + b;
    case WarpOperation::kMin:
      return std::min(a, b);
    case WarpOperation::kMax:
      return std::max(a, b);
    case WarpOperation::kAnd:
      return a & b;
    case WarpOperation::kXor:
      return a ^ b;
    default:
      return a | b;
  }
}

// Completes the operation that `thread` waits in, if all live lanes of its mask wait in it too.
void try_complete_warp_operation(const Thread& thread) {
  Warp& warp = *thread.warp;
  const unsigned mask = thread.mask & warp.live_mask;
  if ((warp.waiting_mask & mask) != mask) return;
  Thread* lanes = get_lanes(warp);
  const WarpOperation operation = thread.operation;
  int64_t values[kLaneCount];
  bool is_same_operation = true;
  for_each_lane(mask, [&](int lane) {
    values[lane] = lanes[lane].value;
    is_same_operation &=
        lanes[lane].operation == operation && (lanes[lane].mask & warp.live_mask) == mask;
  });
  if (!is_same_operation) return;

  if (operation == WarpOperation::kBarrier) {
    order_lanes(warp, mask);
  } else if (operation == WarpOperation::kShuffle) {
    // The value of a lane that does not participate is undefined: all ones is NaN or -1.
    for_each_lane(mask, [&](int lane) {
      const int source = lanes[lane].source_lane;
      lanes[lane].value = mask >> source & 1 ? values[source] : -1;
    });
  } else if (operation == WarpOperation::kMatch) {
    for_each_lane(mask, [&](int lane) {
      lanes[lane].value = 0;
      for_each_lane(mask, [&](int other) {
        lanes[lane].value |= int64_t{values[other] == values[lane]} << other;
      });
    });
  } else {
    int64_t result = values[std::countr_zero(mask)];
    for_each_lane(mask & (mask - 1),
                  [&](int lane) { result = combine_values(operation, result, values[lane]); });
    for_each_lane(mask, [&](int lane) { lanes[lane].value = result; });
  }
  if (mask == warp.live_mask) flush_requests();
  warp.waiting_mask &= ~mask;
  warp.ready_mask |= mask;
}

// ---- The life of a thread -----------------------------------------------------------------------

void exit_thread(Thread& thread) {
  verify_concurrent_writes();
  discard_async_copies();
  Warp& warp = *thread.warp;
  warp.live_mask &= ~get_lane_bit(thread);
  --live_thread_count;
  last_exited_thread = &thread;
  for_each_lane(warp.waiting_mask, [&](int lane) {
    if (warp.waiting_mask >> lane & 1) try_complete_warp_operation(get_lanes(warp)[lane]);
  });
}

// A thread that has not started inherits the stack of the one that exits, with no context switch.
void run_fiber() {
  char* stack = current_thread->stack;
  Thread* next = current_thread;
  do {
    next->stack = stack;
    activate_thread(next);
    grid.kernel.run_thread(local_memory);
    exit_thread(*next);
    next = select_next_thread(next->warp);
  } while (next && !next->context);
  release_stack(stack);
  void* unused_context = nullptr;
  if (next) switch_to_thread(&unused_context, next);
  switch_context(&unused_context, host_context);
}

void run_block(uint3 index) {
  advance_epoch();
  block = {index, current_epoch, current_epoch, 0, 0};
  exported_block_index = index;
  grid.block_epochs.push_back(current_epoch);
  live_thread_count = thread_count;
  for (unsigned i = 0; i < warp_count; ++i) {
    const unsigned lane_count = std::min<unsigned>(thread_count - i * kLaneCount, kLaneCount);
    warps[i].live_mask = warps[i].ready_mask = ~0u >> (kLaneCount - lane_count);
  }
  for (Thread& thread : std::span(threads, thread_count)) {
    thread.context = nullptr;
    thread.acquire_epoch = 0;
  }
  switch_to_thread(&host_context, select_next_thread(warps));
  current_thread = nullptr;
}

[[noreturn]] void report_partial_barrier(const std::string& cause) {
  report_fault("only part of the block reaches this __syncthreads(): " + cause,
               "Every thread of a block must execute the same __syncthreads(). Move it out of the "
               "conditional code, and replace an early return by a condition on the work.");
}

}  // namespace

uint3 unflatten_index(uint64_t linear_index, dim3 size) {
  return {unsigned(linear_index % size.x), unsigned(linear_index / size.x % size.y),
          unsigned(linear_index / size.x / size.y)};
}

void run_grid() {
  exported_grid_size = grid.size;
  exported_block_size = grid.block_size;
  grid.block_epochs.clear();
  grid.fence_epochs.clear();
  thread_count = grid.block_size.x * grid.block_size.y * grid.block_size.z;
  warp_count = (thread_count + kLaneCount - 1) / kLaneCount;
  for (unsigned rank = 0; rank < thread_count; ++rank) {
    threads[rank].rank = rank;
    threads[rank].index = unflatten_index(rank, grid.block_size);
    threads[rank].warp = &warps[rank / kLaneCount];
  }
  const uint64_t block_count = uint64_t{grid.size.x} * grid.size.y * grid.size.z;
  for (uint64_t i = 0; i < block_count; ++i) run_block(unflatten_index(i, grid.size));
}

int synchronize_block(bool predicate, SourceLine source_line) {
  if (barrier.arrived_count++ == 0) {
    barrier.source_line = source_line;
    barrier.first_thread = current_thread;
  } else if (barrier.source_line != source_line) {
    report_partial_barrier(format_text("thread {} waits at the one at {}:{}",
                                       format_index(barrier.first_thread->index),
                                       barrier.source_line.file, barrier.source_line.line));
  }
  barrier.predicate_count += predicate;
  if (barrier.arrived_count == thread_count) {
    barrier.result = int(std::exchange(barrier.predicate_count, 0));
    barrier.arrived_count = 0;
    block.barrier_epoch = advance_epoch();
    block.acquire_epoch = block.pending_acquire_epoch;
    flush_requests();
    for (Warp& warp : std::span(warps, warp_count)) warp.ready_mask = warp.live_mask;
  }
  suspend_thread(barrier.arrived_count == 0 ? warps : current_thread->warp);
  if (deadlocked_thread) {
    report_partial_barrier(format_text("{} of {} threads wait here, and thread {} has exited",
                                       barrier.arrived_count, thread_count,
                                       format_index(last_exited_thread->index)));
  }
  return barrier.result;
}

int64_t run_warp_operation(WarpOperation operation, unsigned mask, int64_t value, int source_lane) {
  Thread& thread = *current_thread;
  if ((mask & get_lane_bit(thread)) == 0) {
    report_fault(format_text("lane {} executes a warp operation whose mask {} omits it",
                             thread.rank % kLaneCount, format_hexadecimal(mask)),
                 "The mask must name every lane that executes the operation.");
  }
  thread.operation = operation;
  thread.mask = mask;
  thread.value = value;
  thread.source_lane = source_lane;
  thread.warp->waiting_mask |= get_lane_bit(thread);
  try_complete_warp_operation(thread);
  suspend_thread();
  if (deadlocked_thread) {
    report_fault(format_text("only part of the mask {} reaches this warp operation",
                             format_hexadecimal(mask)),
                 "Every lane in the mask must execute the same operation with the same mask. Move "
                 "it out of the conditional code, or compute the mask with __ballot_sync().");
  }
  return thread.value;
}

unsigned get_active_mask(SourceLine source_line) {
  convergence_lines[current_thread->rank] = source_line;
  current_thread->warp->converging_mask |= get_lane_bit(*current_thread);
  suspend_thread();
  return current_thread->value;
}

void yield_thread() {
  current_thread->warp->yielded_mask |= get_lane_bit(*current_thread);
  suspend_thread();
}

void fence_memory(bool is_device_wide) {
  current_thread->fence_epoch = advance_epoch();
  if (!is_device_wide) return;
  grid.fence_epochs[block.begin_epoch + current_thread->rank] = current_epoch;
  grid.fence_epochs[block.begin_epoch + kMaxBlockThreads] = block.barrier_epoch;
}

}  // namespace emulator
