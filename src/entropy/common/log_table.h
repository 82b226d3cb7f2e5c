// Lookup tables that replace calls to log2. Entry 0 is 0, so an empty level needs no branch.
#pragma once

#include <array>
#include <cmath>

#include "entropy/common/problem.h"

namespace entropy {

constexpr int kTableSize = kMaxCount + 1;
using LogTable = std::array<float, kTableSize>;

inline LogTable make_log2_table() {
  LogTable table{};
  for (int c = 1; c < kTableSize; ++c) table[c] = float(std::log2(c));
  return table;
}

inline LogTable make_c_log2_c_table() {
  LogTable table{};
  for (int c = 1; c < kTableSize; ++c) table[c] = float(c * std::log2(c));
  return table;
}

}  // namespace entropy
