#include "kernels/sort/cpu_plan.h"

#include <omp.h>

#include <algorithm>
#include <bit>
#include <span>

#include "kernels/sort/lsd_sort.h"
#include "kernels/sort/msd_partition.h"

namespace ladder::sort {

struct ThreadScratch {
  KeyStatistics statistics;
  PartitionScratch partition;
  LsdScratch lsd;
};

namespace {

// The threads that sort a segment, as the scratch memory of each.
using Team = std::span<ThreadScratch>;

// Calls run_task(index) for each index below team.size(). Every parallel region has the same size,
// because libgomp destroys the threads that a smaller region leaves idle.
template <class Task>
void run_on_team(Team team, Task run_task) {
  if (team.size() == 1) return run_task(0);
#pragma omp parallel for schedule(static) num_threads(team.size())
  for (size_t index = 0; index < team.size(); ++index) run_task(index);
}

// A range of keys whose sorted position is known.
struct Segment {
  std::span<const Key> keys;  // in the input, at `output` or at `alternate`
  Key *output, *alternate;

  // Returns one of the team's equal parts, which is empty only if there are fewer keys than threads.
  std::span<const Key> get_chunk(Team team, size_t index) const {
    const size_t begin = keys.size() * index / team.size();
    return keys.subspan(begin, keys.size() * (index + 1) / team.size() - begin);
  }
};

KeyStatistics compute_segment_statistics(const Segment& segment, KeyCodec codec, Team team) {
  run_on_team(team, [&](size_t index) {
    team[index].statistics = compute_key_statistics(segment.get_chunk(team, index), codec);
  });
  KeyStatistics total = team[0].statistics;
  for (const ThreadScratch& thread : team.subspan(1)) {
    const KeyStatistics& chunk = thread.statistics;
    total = {std::min(total.min_key, chunk.min_key), std::max(total.max_key, chunk.max_key),
             total.is_sorted && chunk.is_sorted && total.max_key <= chunk.min_key};
  }
  return total;
}

void copy_to_output(const Segment& segment, Team team) {
  if (segment.keys.data() == segment.output) return;
  run_on_team(team, [&](size_t index) {
    const std::span chunk = segment.get_chunk(team, index);
    std::ranges::copy(chunk, segment.output + (chunk.data() - segment.keys.data()));
  });
}

// Sets each chunk's partition.offsets, and the map.bucket_count + 1 boundaries of the buckets.
void compute_bucket_offsets(const Segment& segment, BucketMap map, Team team, int64_t* boundaries) {
  run_on_team(team, [&](size_t index) {
    count_buckets(segment.get_chunk(team, index), map, team[index].partition);
  });
  int64_t offset = boundaries[0] = 0;
  for (int bucket = 0; bucket < map.bucket_count; ++bucket) {
    for (ThreadScratch& thread : team) {
      thread.partition.offsets[bucket] = offset;
      offset += thread.partition.counts[bucket];
    }
    boundaries[bucket + 1] = offset;
  }
}

// Counting sort: if map.shift is 0, a bucket holds one value, so the counts determine the output.
void fill_output(const Segment& segment, BucketMap map, Team team, const int64_t* boundaries) {
  run_on_team(team, [&](size_t index) {
    const std::span chunk = segment.get_chunk(team, index);
    const int64_t begin = chunk.data() - segment.keys.data(), end = begin + std::ssize(chunk);
    for (int bucket = 0; bucket < map.bucket_count; ++bucket) {
      std::fill(segment.output + std::clamp(boundaries[bucket], begin, end),
                segment.output + std::clamp(boundaries[bucket + 1], begin, end),
                map.codec.decode_key(map.min_key + bucket));
    }
  });
}

void sort_segment(const Segment& segment, KeyCodec codec, Team team);

// Sorts the buckets of a segment that has been partitioned into `keys`. One thread sorts each
// bucket, unless it is so large that it would unbalance the load: then the team sorts it.
void sort_buckets(const Segment& segment, const Key* keys, BucketMap map, Team team,
                  const int64_t* boundaries) {
  const auto get_size = [&](int bucket) { return boundaries[bucket + 1] - boundaries[bucket]; };
  const auto sort_bucket = [&](int bucket, Team bucket_team) {
    const int64_t offset = boundaries[bucket];
    sort_segment({{keys + offset, size_t(get_size(bucket))},
                  segment.output + offset,
                  segment.alternate + offset},
                 map.codec, bucket_team);
  };
  const int64_t min_team_size =
      team.size() == 1
          ? 0
          : std::max(std::ssize(segment.keys) / (4 * std::ssize(team)), kMinParallelKeyCount);
  if (team.size() > 1) {
#pragma omp parallel for schedule(dynamic) num_threads(team.size())
    for (int bucket = 0; bucket < map.bucket_count; ++bucket) {
      if (get_size(bucket) < min_team_size)
        sort_bucket(bucket, team.subspan(omp_get_thread_num(), 1));
    }
  }
  for (int bucket = 0; bucket < map.bucket_count; ++bucket) {
    if (get_size(bucket) >= min_team_size) sort_bucket(bucket, team);
  }
}

// Each level of recursion consumes at least 8 key bits, so the depth is at most 4.
void sort_segment(const Segment& segment, KeyCodec codec, Team team) {
  const int64_t key_count = std::ssize(segment.keys);
  if (key_count == 0) return;
  const auto [min_key, max_key, is_sorted] = compute_segment_statistics(segment, codec, team);
  if (is_sorted) return copy_to_output(segment, team);
  const int key_bits = std::bit_width(max_key - min_key);
  if (team.size() == 1 && key_count <= kMaxLsdKeyCount)
    return run_lsd_sort(segment.keys, segment.output, codec, min_key, key_bits, team[0].lsd);

  const int shift = key_bits <= kMaxMsdDigitBits ? 0 : key_bits - select_msd_digit_bits(key_count);
  const BucketMap map{codec, min_key, shift, int((max_key - min_key) >> shift) + 1};
  int64_t boundaries[kMaxBucketCount + 1];
  compute_bucket_offsets(segment, map, team, boundaries);
  if (shift == 0) return fill_output(segment, map, team, boundaries);

  Key* destination = segment.keys.data() == segment.alternate ? segment.output : segment.alternate;
  run_on_team(team, [&](size_t index) {
    scatter_to_buckets(segment.get_chunk(team, index), map, destination, team[index].partition);
  });
  sort_buckets(segment, destination, map, team, boundaries);
}

}  // namespace

CpuPlan::CpuPlan(const Shape& shape)
    : shape_(shape),
      thread_count_(shape.key_count < kMinParallelKeyCount
                        ? 1
                        : std::min<int>(omp_get_max_threads(), kMinParallelKeyCount)),
      alternate_buffer_(layout_.add_array<Key>(shape.key_count)),
      thread_scratch_(layout_.add_array<ThreadScratch>(thread_count_)) {}

void CpuPlan::launch(const Arguments& arguments, void* workspace) const {
  const Segment segment{{static_cast<const Key*>(arguments.input), size_t(shape_.key_count)},
                        static_cast<Key*>(arguments.output),
                        alternate_buffer_.get(workspace)};
  sort_segment(segment, KeyCodec(shape_.key_type),
               {thread_scratch_.get(workspace), size_t(thread_count_)});
}

}  // namespace ladder::sort
