// needs: entropy/common

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "entropy/common/problem.h"
#include "harness/block.h"
#include "harness/comparison.h"
#include "harness/results.h"
#include "harness/sampling.h"
#include "harness/schedule.h"
#include "scratch.h"

namespace ladder {
namespace {

TEST(Sizes, OnlyPlainDigitsInRangeAreSizes) {
  EXPECT_EQ(parse_sizes({"1", "007", "2000000000"}, "a size"), (Sizes{1, 7, 2'000'000'000}));
  for (const char* invalid :
       {"", "0", "-5", "+5", "20x", "1.5", "1e3", " 4", "2000000001", "99999999999999999999"}) {
    EXPECT_THROW(parse_sizes({invalid}, "a size"), InvalidArgumentError) << invalid;
  }
}

TEST(Blocks, HaveOneSpellingAndUpTo1024Threads) {
  const Setting tile = make_block_setting("32x8", {}), line = make_block_setting("256", {});
  EXPECT_EQ(tile.canonicalize("32"), "32x1");
  EXPECT_EQ(tile.canonicalize("032x32"), "32x32");
  for (const char* invalid : {"33x32", "0x4", "4x", "x", "2x2x2"}) {
    EXPECT_THROW(tile.canonicalize(invalid), InvalidArgumentError) << invalid;
  }
  EXPECT_THROW(line.canonicalize("16x16"), InvalidArgumentError);
  EXPECT_EQ(get_block({{"block", "16x4"}}).threads(), 64u);
}

TEST(Blocks, ASquareIsNamedByOneSideOrBoth) {
  const Setting square = square_block_setting({32, 16});
  EXPECT_EQ(square.canonicalize("16"), "16x16");
  EXPECT_EQ(square.canonicalize("16x16"), "16x16");
  EXPECT_THROW(square.canonicalize("16x32"), InvalidArgumentError);
}

TEST(Sampling, ReportsQuartilesThatOutliersDoNotMove) {
  int calls = 0;
  const double times[] = {1, 2, 2, 3, 3, 3, 4, 4, 5, 1000};
  const Timing timing = sample_timing([&] { return times[calls++ % 10]; }, INFINITY);
  EXPECT_EQ(timing.p25, 2);
  EXPECT_EQ(timing.median, 3);
  EXPECT_EQ(timing.p75, 4);
}

TEST(Sampling, TakesOneSampleWhenTheTimeLimitIsTooShort) {
  int calls = 0;
  const Timing timing = sample_timing([&] { return 7.0 * ++calls; }, 1e-12);
  EXPECT_EQ(calls, 1);
  EXPECT_EQ(timing.sample_count, 1);
  EXPECT_EQ(timing.median, 7);
}

TEST(ComparisonIndices, ASampleHoldsEveryEdgeAndStaysInside) {
  const Random random(1, 0);
  for (int64_t trial = 0; trial < 200; ++trial) {
    const int64_t rows = 1 + random.get_integer(60, 2 * trial),
                  cols = 1 + random.get_integer(60, 2 * trial + 1);
    const ComparisonIndices indices(rows, cols, 2, 20, trial);
    std::set<int64_t> sampled;
    for (int64_t n = 0; n < indices.size(); ++n) sampled.insert(indices[n]);
    ASSERT_GE(*sampled.begin(), 0);
    ASSERT_LT(*sampled.rbegin(), rows * cols);
    for (int64_t i = 0; i < rows * cols; ++i) {
      const bool is_interior =
          i / cols >= 2 && i / cols < rows - 2 && i % cols >= 2 && i % cols < cols - 2;
      ASSERT_TRUE(is_interior || sampled.count(i)) << rows << "x" << cols << " lacks " << i;
    }
  }
}

TEST(ComparisonIndices, NanIsTheLargestErrorAndTheFirstIsKept) {
  MaxError max_error;
  for (const MaxError next :
       {MaxError{1e9, 1}, MaxError{NAN, 7}, MaxError{NAN, 3}, MaxError{2e9, 2}})
    max_error.update_with(next);
  EXPECT_EQ(max_error.error, INFINITY);
  EXPECT_EQ(max_error.index, 3);
}

TEST(Schedule, ASweepStartsWithEdgeCasesThenHoldsEachCaseOnceFromSmallToLarge) {
  Options options;
  options.sizes = {2000, 2000};
  options.headline = options.sweep = true;
  const Problem& problem = entropy::Job::problem();
  const auto schedule = schedule_cases(on_cpu<entropy::Job>([](const entropy::Job&) {})
                                           .with_block("32x8", {"32x8", "16x16"})
                                           .with_hard_cases(),
                                       options, {});
  std::set<std::string> names;
  double work = 0;
  const auto is_edge_case = [](const ScheduledCase& scheduled) {
    return scheduled.origin == Origin::kEdge;
  };
  // The defaults, three other patterns and one other block.
  EXPECT_EQ(std::ranges::count_if(schedule, is_edge_case),
            5 * std::ssize(problem.get_edge_cases()));
  for (const ScheduledCase& scheduled : schedule | std::views::drop_while(is_edge_case)) {
    EXPECT_FALSE(is_edge_case(scheduled));
    const std::string name = scheduled.instance->get_name() + " " + format_params(scheduled.params);
    EXPECT_TRUE(names.insert(name).second) << name;
    EXPECT_EQ(scheduled.origin == Origin::kHeadline, name == "2000x2000 ") << name;
    EXPECT_GE(scheduled.instance->get_work(), work);
    work = scheduled.instance->get_work();
  }
  EXPECT_TRUE(names.contains("2000x2000 block=16x16"));
  EXPECT_FALSE(names.contains("2000x2000 block=32x8"));
}

TEST(Csv, TextStaysText) {
  const Scratch scratch;
  Row row;
  row.version = "=1+1";
  row.note = "a \"b\", c";
  CsvFile(scratch.get_path("rows.csv"), {}).append_row(row);
  EXPECT_NE(scratch.read_file("rows.csv").find("\r\n,'=1+1,,,ok,\"a \"\"b\"\", c\",,"),
            std::string::npos);
}

TEST(Csv, AFormat1FileKeepsItsColumns) {
  const Scratch scratch;
  const std::string header =
      "family,version,case,params,status,note,kernel_ms,kernel_p25_ms,kernel_p75_ms,total_ms,"
      "samples,"
      "rate,rate_unit,error,tolerance,total_p25_ms,total_p75_ms,settings,precision,headline,"
      "accuracy\r\n";
  Row row;
  row.device = "gpu";
  row.is_headline = true;
  row.metrics = {{"accuracy", "0.5"}};
  CsvFile(scratch.write_file("rows.csv", header), {"accuracy"}).append_row(row);
  EXPECT_EQ(scratch.read_file("rows.csv"), header + ",,,,ok,,,,,,,,,,,,,,,yes,0.5\r\n");
}

TEST(Csv, AnotherKindOfFileIsNotModified) {
  const Scratch scratch;
  EXPECT_THROW(CsvFile(scratch.write_file("data.csv", "1,2\n"), {}), InvalidArgumentError);
  EXPECT_EQ(scratch.read_file("data.csv"), "1,2\n");
}

}  // namespace
}  // namespace ladder
