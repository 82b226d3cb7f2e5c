// Runs a grid: one block after another, with a fiber for each thread. A thread runs until it exits or
// waits, and the scheduler stays with one warp for as long as one of its lanes can run.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "epoch.h"
#include "include/emulator/entry_points.h"
#include "options.h"

namespace emulator {

// Each mask has one bit for each lane.
struct Warp {
  unsigned live_mask;        // not exited
  unsigned ready_mask;       // can run now
  unsigned yielded_mask;     // can run after every other thread has had a turn
  unsigned waiting_mask;     // in a warp operation
  unsigned converging_mask;  // in __activemask()
  Epoch barrier_epoch;       // of the last __syncwarp() of all live lanes
  // For partial masks: the accesses of lane j before lane_epochs[i][j] are visible to lane i.
  Epoch lane_epochs[kLaneCount][kLaneCount];
};

struct Thread {
  void* context;  // null until the thread first waits
  char* stack;
  Warp* warp;
  uint3 index;
  unsigned rank;  // the linear index in the block
  unsigned poll_count;
  Epoch acquire_epoch;  // of its last atomic operation or volatile read
  Epoch fence_epoch;
  uint64_t iteration_id;  // see LoopTracker

  // The pending warp operation; `value` is its operand and then its result.
  WarpOperation operation;
  unsigned mask;
  int source_lane;
  int64_t value;
};

struct Block {
  uint3 index;
  Epoch begin_epoch, barrier_epoch;
  Epoch acquire_epoch;          // the latest of all threads, as of the last barrier
  Epoch pending_acquire_epoch;  // the same, as of now
};

struct Grid {
  KernelCall kernel;
  dim3 size, block_size;
  std::vector<Epoch> block_epochs;  // the begin_epoch of each block that has started
  // By block begin_epoch + rank: the thread's last __threadfence(). By block begin_epoch +
  // kMaxBlockThreads: the last barrier that one of the block's threads followed with a fence.
  std::unordered_map<uint64_t, Epoch> fence_epochs;
};

// Null while the host runs.
constinit inline thread_local Thread* current_thread = nullptr;
inline Thread threads[kMaxBlockThreads];
inline Block block;
[[gnu::init_priority(101)]] inline Grid grid;

uint3 unflatten_index(uint64_t linear_index, dim3 size);
void run_grid();

}  // namespace emulator
