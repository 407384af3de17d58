#include <gtest/gtest.h>

#include <recfn/export.hpp>
#include <recfn/observer.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <random>
#include <thread>

#include "observers/statistics/fake_time.hpp"

namespace statistics_tests {
namespace {

using namespace std::chrono_literals;

void leaf(std::int64_t nanoseconds) {
  RECFN_SCOPE("leaf");
  pass(nanoseconds);
}

void branch() {
  RECFN_SCOPE("branch");
  pass(10);
  leaf(20);
  leaf(30);
}

void recurse(int depth) {
  RECFN_SCOPE("recurse");
  leaf(1);
  if (depth > 1) recurse(depth - 1);
}

TEST(Statistics, GivesCallsTimesAndTheTree) {
  const recfn::Statistics statistics(on_fake_time());
  for (int i = 0; i < 3; ++i) branch();
  const recfn::Summary summary = statistics.snapshot();
  EXPECT_EQ(row(summary, "branch").calls, 3U);
  EXPECT_EQ(row(summary, "branch").total, 180ns);
  EXPECT_EQ(row(summary, "branch").self, 30ns);
  EXPECT_EQ(row(summary, "leaf").min, 20ns);
  EXPECT_EQ(row(summary, "leaf").max, 30ns);
  EXPECT_FALSE(row(summary, "leaf").estimated);
  ASSERT_EQ(summary.tree.size(), 2U);
  EXPECT_EQ(path_of(summary, summary.tree[1]), "branch/leaf");
  EXPECT_EQ(summary.tree[1].calls, 6U);
  EXPECT_EQ(summary.duration, 180ns);
  EXPECT_GT(summary.overhead, 0ns);
}

// The scale of the CPU's counter has its own tests, in platform/clock_test.cpp.
TEST(Statistics, OnTheRealClockAFigureStaysAsItWasFirstGiven) {
  const recfn::Statistics statistics;
  {
    RECFN_SCOPE("busy");
    for (const auto began = std::chrono::steady_clock::now();
         std::chrono::steady_clock::now() - began < 10us;) {
    }
  }
  const recfn::Summary first = statistics.snapshot();
  EXPECT_GT(row(first, "busy").total, 0ns);
  for (int i = 0; i < 100; ++i)
    ASSERT_EQ(recfn::to_csv(statistics.snapshot()), recfn::to_csv(first));
}

TEST(Statistics, QuantilesAreWithinOnePercentFromNanosecondsToHours) {
  const recfn::Statistics statistics(on_fake_time());
  std::mt19937_64 random(7);
  std::vector<std::int64_t> times(10000);
  for (std::int64_t& time : times) {
    time = static_cast<std::int64_t>(random() % (std::uint64_t{2} << random() % 43));
    leaf(time);
  }
  std::sort(times.begin(), times.end());
  const recfn::ScopeStats stats = row(statistics.snapshot(), "leaf");
  for (std::size_t percent = 1; percent <= 100; ++percent) {
    const auto truth = static_cast<double>(times[percent * 100 - 1]);
    EXPECT_NEAR(stats.quantile(static_cast<double>(percent) / 100).count(), truth, truth / 100);
  }
}

TEST(Statistics, RecursionCountsItsTimeOnceEvenBeyondTheTree) {
  recfn::StatisticsOptions options = on_fake_time();
  options.max_paths = 100;
  const recfn::Statistics statistics(options);
  recurse(2000);
  const recfn::Summary summary = statistics.snapshot();
  EXPECT_EQ(row(summary, "recurse").calls, 2000U);
  EXPECT_EQ(row(summary, "recurse").total, 2000ns);
  EXPECT_EQ(row(summary, "leaf").total, 2000ns);
  EXPECT_EQ(summary.dropped_from_tree, 3900U);
}

TEST(Statistics, ResetGivesTheOldFiguresAndKeepsOpenScopes) {
  recfn::Statistics statistics(on_fake_time());
  recfn::RecordFunction open = RECFN_BEGIN("open");
  leaf(1000);
  leaf(1);
  const recfn::Summary first = statistics.reset();
  EXPECT_EQ(row(first, "leaf").calls, 2U);
  EXPECT_EQ(path_of(first, first.tree.back()), "open/leaf");
  EXPECT_TRUE(statistics.snapshot().rows.empty());
  EXPECT_TRUE(statistics.snapshot().tree.empty());

  leaf(501);
  open.end();
  const recfn::Summary second = statistics.snapshot();
  EXPECT_EQ(row(second, "leaf").calls, 1U);
  EXPECT_EQ(row(second, "leaf").min, 501ns);
  EXPECT_EQ(row(second, "leaf").max, 501ns);
  EXPECT_EQ(row(second, "open").total, 1502ns);
  EXPECT_EQ(second.duration, 501ns);
}

TEST(Statistics, StopKeepsTheFiguresAndAMoveTakesThemAlong) {
  recfn::Statistics first(on_fake_time());
  leaf(5);
  recfn::Statistics second = std::move(first);
  EXPECT_TRUE(second);
  EXPECT_EQ(row(second.stop(), "leaf").calls, 1U);
  EXPECT_FALSE(second);
  EXPECT_FALSE(recfn::is_active());
  leaf(5);
  EXPECT_EQ(row(second.snapshot(), "leaf").calls, 1U);
  EXPECT_EQ(second.snapshot().duration, 5ns);
}

TEST(Statistics, MayBeDestroyedWhileAScopeIsOpenOrInsideACallback) {
  std::optional<recfn::Statistics> statistics(std::in_place);
  RECFN_SCOPE("outlives");
  const recfn::ObserverHandle destroyer =
      recfn::add_global_observer(recfn::Observer([&](const recfn::Call&) { statistics.reset(); }));
  leaf(1);
  EXPECT_FALSE(statistics.has_value());
}

TEST(Statistics, AFloodOfDynamicNamesGoesToTheOverflowRow) {
  recfn::StatisticsOptions options = on_fake_time();
  options.max_dynamic_names = 50;
  const recfn::Statistics statistics(options);
  for (int i = 0; i < 20000; ++i) {
    RECFN_DYNAMIC_SCOPE("user " + std::to_string(i % 10000));
    pass(1);
  }
  leaf(1);
  const recfn::Summary summary = statistics.snapshot();
  EXPECT_EQ(summary.rows.size(), 52U);
  EXPECT_EQ(row(summary, "user 49").calls, 2U);
  EXPECT_EQ(row(summary, "leaf").calls, 1U);
  EXPECT_TRUE(row(summary, "(other)").overflow);
  EXPECT_EQ(row(summary, "(other)").calls, 19900U);
  EXPECT_EQ(summary.dropped, 0U);
}

TEST(Statistics, AtTheMemoryLimitEveryCallIsInARowOrCountedAsDropped) {
  int reports = 0;
  recfn::set_error_handler([&](std::string_view) { ++reports; });
  recfn::StatisticsOptions options = on_fake_time();
  options.memory_limit = 128 << 10;
  const recfn::Statistics statistics(options);
  for (int i = 0; i < 4000; ++i) {
    RECFN_DYNAMIC_SCOPE(std::to_string(i % 97));
    pass(std::int64_t{1} << i % 16);
  }
  leaf(1);
  const recfn::Summary summary = statistics.snapshot();
  recfn::set_error_handler(nullptr);
  std::uint64_t calls = 0;
  for (const recfn::ScopeStats& each : summary.rows) calls += each.calls;
  EXPECT_GT(summary.dropped, 0U);
  EXPECT_EQ(calls + summary.dropped, 4001U);
  EXPECT_EQ(row(summary, "leaf").calls, 1U);
  EXPECT_EQ(reports, 1);
}

TEST(Statistics, SamplingCallsGivesMarkedEstimatesAndNoSelfTime) {
  recfn::StatisticsOptions options = on_fake_time();
  options.sampling = 0.3;
  const recfn::Statistics statistics(options);
  recfn::seed_sampling(1);
  for (int i = 0; i < 30000; ++i) branch();
  const recfn::Summary summary = statistics.snapshot();
  const recfn::ScopeStats leaves = row(summary, "leaf");
  EXPECT_TRUE(leaves.estimated);
  EXPECT_NEAR(leaves.calls, 60000, 1800);
  EXPECT_NEAR(leaves.total.count(), 1500000, 45000);
  EXPECT_NEAR(leaves.sampling_rate, 0.3, 1e-6);
  EXPECT_FALSE(leaves.self.has_value());
  EXPECT_TRUE(summary.tree.empty());
}

TEST(Statistics, SamplingRootsKeepsSelfTimeAndTheTree) {
  recfn::StatisticsOptions options = on_fake_time();
  options.sampling_roots = 0.25;
  const recfn::Statistics statistics(options);
  recfn::seed_sampling(1);
  for (int i = 0; i < 30000; ++i) branch();
  const recfn::Summary summary = statistics.snapshot();
  const recfn::ScopeStats branches = row(summary, "branch");
  EXPECT_NEAR(branches.calls, 30000, 1200);
  EXPECT_EQ(row(summary, "leaf").calls, 2 * branches.calls);
  EXPECT_EQ(branches.self, 10ns * branches.calls);
  ASSERT_EQ(summary.tree.size(), 2U);
  EXPECT_TRUE(summary.tree[1].estimated);
}

TEST(Statistics, TakesOnlyTheNamesAskedFor) {
  recfn::StatisticsOptions options = on_fake_time();
  options.names = {"le*"};
  const recfn::Statistics statistics(options);
  branch();
  ASSERT_EQ(statistics.snapshot().rows.size(), 1U);
  EXPECT_EQ(statistics.snapshot().rows[0].name, "leaf");
}

TEST(Statistics, AClockThatStepsBackGivesNoNegativeTime) {
  const recfn::Statistics statistics(on_fake_time());
  for (int i = 0; i < 3; ++i) {
    RECFN_SCOPE("around");
    leaf(100);
    leaf(-70);
  }
  const recfn::Summary summary = statistics.snapshot();
  EXPECT_EQ(row(summary, "leaf").total, 300ns);
  EXPECT_EQ(row(summary, "leaf").min, 0ns);
  EXPECT_EQ(row(summary, "around").self, 0ns);
}

TEST(Statistics, AGuardThatEndsOnAnotherThreadDoesNotBecomeEveryonesParent) {
  recfn::set_error_handler([](std::string_view) {});
  const recfn::Statistics statistics(on_fake_time());
  std::thread([] {
    recfn::RecordFunction strayed = RECFN_BEGIN("strayed");
    std::thread([&] { strayed.end(); }).join();
  }).join();
  for (int i = 0; i < 2; ++i) std::thread(branch).join();
  const recfn::Summary summary = statistics.snapshot();
  recfn::set_error_handler(nullptr);
  ASSERT_EQ(summary.tree.size(), 2U);
  EXPECT_EQ(path_of(summary, summary.tree[1]), "branch/leaf");
  EXPECT_EQ(summary.tree[1].calls, 4U);
}

TEST(Statistics, BadOptionsAreRefused) {
  using Spoil = void (*)(recfn::StatisticsOptions&);
  for (const Spoil spoil : std::initializer_list<Spoil>{
           [](recfn::StatisticsOptions& o) { o.overhead_budget = -0.1; },
           [](recfn::StatisticsOptions& o) { o.overhead_budget = std::nan(""); },
           [](recfn::StatisticsOptions& o) { o.overhead_budget = 5; },
           [](recfn::StatisticsOptions& o) { o.sampling = 2; },
           [](recfn::StatisticsOptions& o) { o.sampling_roots = -1; },
           [](recfn::StatisticsOptions& o) { o.memory_limit = 100; }}) {
    recfn::StatisticsOptions options;
    spoil(options);
    EXPECT_THROW((void)recfn::Statistics(options), std::invalid_argument);
    std::error_code error;
    const recfn::Statistics failed(options, error);
    EXPECT_EQ(error, std::errc::invalid_argument);
    EXPECT_FALSE(failed);
    EXPECT_TRUE(failed.snapshot().rows.empty());
  }
  EXPECT_FALSE(recfn::is_active());
}

TEST(Statistics, TheLargestLimitsMeanNoLimit) {
  recfn::StatisticsOptions options = on_fake_time();
  options.memory_limit = options.max_paths = options.max_dynamic_names = SIZE_MAX;
  const recfn::Statistics statistics(options);
  branch();
  EXPECT_EQ(row(statistics.snapshot(), "leaf").calls, 2U);
}

}  // namespace
}  // namespace statistics_tests
