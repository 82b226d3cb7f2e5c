// Merge sort: one pass for each doubling of the sorted runs.
//
// Builds on:  cpu
// Bottleneck: One core makes all n log n comparisons.
// Change:     Merge all pairs of runs in parallel. A thread's branches depend on its keys, so warps
//             diverge: compare --pattern random with --pattern sorted.
// Threads:    A thread writes eight keys of a merged run, after a binary search for their co-rank.
// Memory:     Two arrays in global memory, which alternate as source and destination.

#include <algorithm>

#include "sort/common/problem.h"

using namespace sort;

constexpr int kBlockSize = 256, kItemsPerThread = 8;

// The co-rank: how many of the first `rank` keys of the merged run come from a.
__device__ int64_t find_co_rank(const Key* a, int64_t a_size, const Key* b, int64_t b_size,
                                int64_t rank) {
  int64_t low = max(rank - b_size, int64_t{0}), high = min(rank, a_size);
  while (low < high) {
    const int64_t middle = (low + high) / 2;
    a[middle] <= b[rank - 1 - middle] ? low = middle + 1 : high = middle;
  }
  return low;
}

__global__ void merge_kernel(const Key* in, Key* out, int64_t n, int64_t run_length,
                             int items_per_thread) {
  const int64_t output_index = (int64_t{blockIdx.x} * blockDim.x + threadIdx.x) * items_per_thread;
  if (output_index >= n) return;
  const int64_t run_offset = output_index & -(2 * run_length);
  const Key *a = in + run_offset, *a_end = in + min(run_offset + run_length, n);
  const Key *b = a_end, *b_end = in + min(run_offset + 2 * run_length, n);
  const int64_t co_rank = find_co_rank(a, a_end - a, b, b_end - b, output_index - run_offset);
  a += co_rank;
  b += output_index - run_offset - co_rank;

  for (Key *c = out + output_index, *c_end = out + min(output_index + items_per_thread, n);
       c < c_end;) {
    while (c < c_end && a < a_end && (b == b_end || *a <= *b)) *c++ = *a++;
    while (c < c_end && b < b_end && (a == a_end || *b < *a)) *c++ = *b++;
  }
}

class MergeSort : public ladder::Solver {
 public:
  explicit MergeSort(const Job& job) : job_(job), alternate_buffer_(job.n) {}

  void launch() override {
    int pass_count = 1;
    while (int64_t{1} << pass_count < job_.n) ++pass_count;
    const Key* source = job_.in;
    for (int64_t run_length = 1; pass_count-- > 0; run_length *= 2) {
      // The last pass must write the output.
      Key* destination = pass_count % 2 ? alternate_buffer_.get() : job_.out;
      const int items_per_thread = std::min<int64_t>(2 * run_length, kItemsPerThread);
      merge_kernel<<<ladder::blocks_for(job_.n, items_per_thread * kBlockSize), kBlockSize>>>(
          source, destination, job_.n, run_length, items_per_thread);
      source = destination;
    }
  }

 private:
  Job job_;
  ladder::DeviceArray<Key> alternate_buffer_;
};

int main(int argc, char** argv) { return ladder::on_gpu<Job, MergeSort>().run(argc, argv); }
