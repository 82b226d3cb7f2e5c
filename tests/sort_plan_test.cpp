// needs: kernels/sort
// Seeded property tests of the CPU sort plan against std::sort.

#include <gtest/gtest.h>
#include <omp.h>

#include <bit>
#include <cstring>
#include <format>
#include <functional>
#include <limits>

#include "kernels/sort/cpu_plan.h"
#include "kernels/sort/heuristics.h"
#include "kernels/support/host_memory.h"
#include "sort_keys.h"

namespace sort_test {
namespace {

using ladder::sort::CpuPlan;
using ladder::sort::kMaxLsdKeyCount;
using ladder::sort::kMinParallelKeyCount;

class SortPlanTest : public testing::Test {
 protected:
  static CpuPlan make_plan(const Keys& keys, KeyType key_type, int thread_count) {
    const int default_thread_count = omp_get_max_threads();
    omp_set_num_threads(thread_count);
    const CpuPlan plan({std::ssize(keys), key_type});
    omp_set_num_threads(default_thread_count);
    return plan;
  }

  // Sorts at random alignments with a poisoned workspace, and also checks the guard elements.
  // is_aliased sorts in place.
  void check_plan(const CpuPlan& plan, const Keys& keys, const Keys& expected, bool is_aliased) {
    const size_t input_offset = 1 + random_() % 32, output_offset = 1 + random_() % 32;
    const Keys input = add_guards(keys, input_offset);
    Keys output = add_guards(is_aliased ? keys : Keys(keys.size()), output_offset);
    const auto workspace = ladder::allocate_host(plan.get_workspace_bytes());
    std::memset(workspace.get(), 0xff, plan.get_workspace_bytes());
    plan.launch(
        {is_aliased ? &output[output_offset] : &input[input_offset], &output[output_offset]},
        workspace.get());
    EXPECT_TRUE(output == add_guards(expected, output_offset)) << "is_aliased=" << is_aliased;
    EXPECT_TRUE(input == add_guards(keys, input_offset)) << "the input was modified";
  }

  void check_sort(const Keys& keys, KeyType key_type) {
    const Keys expected = sort_with_reference(keys, key_type);
    for (const int thread_count : {1, 2, 7}) {
      SCOPED_TRACE(std::format("key_count={} key_type={} thread_count={}", keys.size(),
                               int(key_type), thread_count));
      const CpuPlan plan = make_plan(keys, key_type, thread_count);
      for (const bool is_aliased : {false, true}) check_plan(plan, keys, expected, is_aliased);
    }
  }

  void check_all_key_types(const Keys& keys) {
    for (const KeyType key_type : kKeyTypes) check_sort(keys, key_type);
  }

  static Keys generate_keys(size_t key_count, const std::function<uint64_t()>& generate_key) {
    Keys keys(key_count);
    std::ranges::generate(keys, generate_key);
    return keys;
  }

  std::mt19937 random_{15};
};

TEST_F(SortPlanTest, OrdersFloatsByIeeeTotalOrder) {
  using Limits = std::numeric_limits<float>;
  Keys expected;
  for (const float value : {-Limits::quiet_NaN(), -Limits::infinity(), -2.0f, -1.0f, -0.0f, 0.0f,
                            1.0f, 2.0f, Limits::infinity(), Limits::quiet_NaN()}) {
    expected.push_back(std::bit_cast<uint32_t>(value));
  }
  Keys keys = expected;
  std::ranges::shuffle(keys, random_);
  check_plan(make_plan(keys, KeyType::kFloat32, 1), keys, expected, /*is_aliased=*/true);
}

TEST_F(SortPlanTest, SortsSpecialKeysAtEverySizeThreshold) {
  for (const int64_t threshold : {2L, 16L, 128L, 2048L, kMinParallelKeyCount, kMaxLsdKeyCount}) {
    for (const int64_t key_count : {threshold - 1, threshold, threshold + 1})
      check_all_key_types(generate_mixed_keys(key_count, random_));
  }
}

// The mask makes digits constant, and the base moves the range across a sign change or wraps it.
TEST_F(SortPlanTest, SortsEveryKeyRangeWidth) {
  for (int key_bits = 0; key_bits <= 32; ++key_bits) {
    SCOPED_TRACE(std::format("key_bits={}", key_bits));
    const uint64_t range = uint64_t{1} << key_bits, mask = random_() % 2 ? ~0u : random_();
    const uint64_t base = (random_() % 4 << 30) - range / 2;
    for (const size_t key_count : {1 + random_() % 5000, 30'000 + random_() % 60'000}) {
      check_sort(generate_keys(key_count, [&] { return base + (random_() % range & mask); }),
                 kKeyTypes[random_() % 3]);
    }
  }
}

TEST_F(SortPlanTest, SortsSkewedKeysThatNeedRecursivePartitions) {
  constexpr size_t kKeyCount = 200'003;
  std::normal_distribution<float> normal;
  check_sort(generate_keys(kKeyCount, [&] { return std::bit_cast<uint32_t>(normal(random_)); }),
             KeyType::kFloat32);
  check_sort(generate_keys(kKeyCount, [&] { return random_() >> random_() % 32; }),
             KeyType::kInt32);
  // One key is in the majority, and every level of the partition finds other keys in its bucket.
  check_all_key_types(generate_keys(
      kKeyCount, [&] { return 0x9abcdef0 ^ (random_() % 8 ? 0 : random_() >> random_() % 32); }));
  check_all_key_types(generate_keys(kKeyCount, [&] { return kSpecialKeys[random_() % 14]; }));
}

TEST_F(SortPlanTest, SortsPresortedKeys) {
  for (const KeyType key_type : kKeyTypes) {
    Keys keys = sort_with_reference(generate_mixed_keys(70'000, random_), key_type);
    check_sort(keys, key_type);
    // The only inversion is now at the boundary between two threads' chunks.
    std::ranges::rotate(keys, keys.begin() + std::ssize(keys) / 2);
    check_sort(keys, key_type);
    std::ranges::reverse(keys);
    check_sort(keys, key_type);
  }
}

TEST_F(SortPlanTest, SortsWithTheWidestDigits) {
  check_sort(generate_mixed_keys(2'200'001, random_), KeyType::kFloat32);
}

// A nested parallel region gets one thread, whatever the plan requests.
TEST_F(SortPlanTest, SortsInsideAParallelRegion) {
  const Keys keys = generate_mixed_keys(100'000, random_);
  const Keys expected = sort_with_reference(keys, KeyType::kInt32);
  const CpuPlan plan = make_plan(keys, KeyType::kInt32, 3);
#pragma omp parallel num_threads(2)
#pragma omp critical
  check_plan(plan, keys, expected, /*is_aliased=*/false);
}

}  // namespace
}  // namespace sort_test
