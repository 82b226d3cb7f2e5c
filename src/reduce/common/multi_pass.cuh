// Blocks cannot synchronize with each other, so a tree kernel writes one sum for each block. It is
// launched again on those sums, until one remains.
#pragma once

#include <utility>

#include "reduce/common/problem.h"

namespace reduce {

// kKernel reduces two elements for each thread. kSharedFloatsPerThread sizes its dynamic shared
// memory.
template <void (*kKernel)(const float* in, float* block_sums, int64_t n),
          int kSharedFloatsPerThread = 0>
class MultiPassReduction : public ladder::Solver {
 public:
  explicit MultiPassReduction(const Job& job)
      : job_(job),
        first_buffer_(get_block_count(job.n)),
        second_buffer_(get_block_count(get_block_count(job.n))) {}

  void launch() override {
    const size_t shared_bytes = kSharedFloatsPerThread * job_.block.x * sizeof(float);
    const float* in = job_.in;
    float *block_sums = first_buffer_.get(), *alternate_sums = second_buffer_.get();
    for (int64_t n = job_.n; in != job_.out;
         n = get_block_count(n), std::swap(block_sums, alternate_sums)) {
      if (get_block_count(n) == 1) block_sums = job_.out;
      kKernel<<<get_block_count(n), job_.block.x, shared_bytes>>>(in, block_sums, n);
      in = block_sums;
    }
  }

 private:
  unsigned get_block_count(int64_t n) const { return ladder::blocks_for(n, 2 * job_.block.x); }

  Job job_;
  ladder::DeviceArray<float> first_buffer_, second_buffer_;
};

}  // namespace reduce
