// The emulated device's limits, and the settings that the environment and the command line select.
#pragma once

#include <cstddef>

#ifndef LADDER_ARCH
#define LADDER_ARCH 80
#endif

namespace emulator {

constexpr int kLaneCount = 32, kMaxBlockThreads = 1024;
constexpr size_t kDeviceBytes = size_t{1} << 30;
constexpr int kDefaultSharedLimit = 48 << 10;
constexpr int kOptInSharedLimit = (LADDER_ARCH >= 90 ? 227 : LADDER_ARCH >= 80 ? 163 : 64) << 10;
constexpr int kSmSharedBytes = kOptInSharedLimit + (LADDER_ARCH >= 80 ? 1024 : 0);

struct Options {
  bool checks_accesses;
  bool counts_requests;
  int timeout_seconds;  // of CPU time, for one block
  int sm_count;
};

const Options& get_options();

}  // namespace emulator
