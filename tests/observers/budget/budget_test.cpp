// The budget at work in the observers. For its thread no time passes, so only snapshots take steps.
#include <gtest/gtest.h>

#include <recfn/export.hpp>
#include <recfn/flight_recorder.hpp>
#include <recfn/observer.hpp>
#include <recfn/profiler.hpp>

#include <atomic>
#include <optional>
#include <set>
#include <thread>

#include "observers/statistics/fake_time.hpp"

namespace statistics_tests {
namespace {

using namespace std::chrono_literals;

thread_local std::chrono::nanoseconds own_time{};
std::chrono::nanoseconds own_clock() { return own_time; }

template <class Options>
Options with_budget(double budget = 0.01) {
  recfn::seed_sampling(5);
  Options options;
  options.clock = own_clock;
  options.overhead_budget = budget;
  return options;
}

void hot(std::chrono::nanoseconds time) {
  RECFN_SCOPE("hot");
  own_time += time;
}

// A request takes 1 ms: 200 us of its own, 300 us in one query, and 500 us in calls of `hot`, of
// which one in ten takes eleven times as long as the others.
void serve(const recfn::Statistics& statistics, int requests, int hot_calls) {
  for (int i = 0; i < requests; ++i) {
    {
      RECFN_SCOPE("request");
      own_time += 200us;
      for (int call = 0; call < hot_calls; ++call)
        hot(250'000ns / hot_calls * (call % 10 == 0 ? 11 : 1));
      RECFN_SCOPE("query");
      own_time += 300us;
    }
    if (i % 25 == 0) statistics.snapshot();
  }
}

std::set<std::string> kept_paths(const recfn::Summary& summary) {
  std::set<std::string> paths;
  for (const recfn::CallNode& node : summary.tree) paths.insert(path_of(summary, node));
  return paths;
}

void expect_the_tree_without_hot(const recfn::Summary& summary, int requests) {
  EXPECT_EQ(kept_paths(summary), (std::set<std::string>{"request", "request/query"}));
  EXPECT_EQ(row(summary, "request").calls, static_cast<std::uint64_t>(requests));
  EXPECT_FALSE(row(summary, "request").estimated);
  EXPECT_EQ(row(summary, "request").self, requests * 700us);
  EXPECT_EQ(summary.tree.at(0).self, requests * 700us);
  EXPECT_EQ(row(summary, "query").self, requests * 300us);
  EXPECT_TRUE(row(summary, "hot").estimated);
  EXPECT_FALSE(row(summary, "hot").self.has_value());
  EXPECT_EQ(summary.dropped_from_tree, 0U);
}

TEST(Budget, ARowWithNoSampleSinceItWasThrottledClaimsNoPrecision) {
  recfn::Statistics statistics(with_budget<recfn::StatisticsOptions>(1e-3));
  for (int call = 0; call < 2000; ++call) hot(25us);
  statistics.snapshot();  // Has the budget take a step.
  const recfn::ScopeStats throttled = row(statistics.stop(), "hot");
  EXPECT_EQ(throttled.samples, 2000U);
  EXPECT_TRUE(throttled.estimated && !throttled.muted);
  EXPECT_EQ(throttled.error, 1);
}

TEST(Budget, CallsUnderAnEarlierBudgetAreNoLoadForTheNext) {
  {
    const recfn::Statistics earlier(with_budget<recfn::StatisticsOptions>());
    for (int call = 0; call < 100'000; ++call) hot(10ms);
  }
  const recfn::Statistics statistics(with_budget<recfn::StatisticsOptions>());
  for (int call = 0; call < 100; ++call) {
    hot(10ms);
    statistics.snapshot();
  }
  const recfn::ScopeStats stats = row(statistics.snapshot(), "hot");
  EXPECT_FALSE(stats.estimated);
  EXPECT_EQ(stats.samples, 100U);
}

TEST(Budget, ASampledSiteStaysUnbiasedAndTheOthersExact) {
  const recfn::Statistics statistics(with_budget<recfn::StatisticsOptions>());
  serve(statistics, 2000, 1000);
  const recfn::Summary summary = statistics.snapshot();
  expect_the_tree_without_hot(summary, 2000);
  EXPECT_EQ(row(summary, "query").sampling_rate, 1);

  const recfn::ScopeStats stats = row(summary, "hot");
  EXPECT_FALSE(stats.muted);
  EXPECT_LT(stats.sampling_rate, 0.04);
  EXPECT_NEAR(stats.calls, 2e6, 0.04e6);
  EXPECT_NEAR(stats.total.count(), 1e9, 0.04e9);
  EXPECT_EQ(stats.quantile(0.8), 250ns);
  EXPECT_NEAR(stats.quantile(0.95).count(), 2750, 27);
}

TEST(Budget, AMutedSiteKeepsARowThatIsMarkedAsRough) {
  recfn::Statistics statistics(with_budget<recfn::StatisticsOptions>());
  serve(statistics, 2000, 10'000);
  const recfn::Summary summary = statistics.stop();
  expect_the_tree_without_hot(summary, 2000);

  const recfn::ScopeStats stats = row(summary, "hot");
  EXPECT_TRUE(stats.muted);
  EXPECT_LT(stats.sampling_rate, 0.003);
  EXPECT_LT(stats.samples, 80'000U);
  EXPECT_NEAR(stats.calls, 2e7, 0.1e7);
  EXPECT_EQ(stats.quantile(0.8), 25ns);
  EXPECT_NE(recfn::to_table(summary).find("muted"), std::string::npos);
  EXPECT_NE(recfn::to_json(summary).find(R"("muted":true)"), std::string::npos);
}

TEST(Budget, AScopeInsideAThrottledOneBelongsToTheNearestThatIsMeasured) {
  const recfn::Statistics statistics(with_budget<recfn::StatisticsOptions>());
  for (int i = 0; i < 20; ++i) {
    RECFN_SCOPE("request");
    for (int call = 0; call < 100'000; ++call) {
      RECFN_SCOPE("hot");
      own_time += 100ns;
      if (call != 5) continue;
      RECFN_SCOPE("rare");
      own_time += 1ms;
    }
  }
  const recfn::Summary summary = statistics.snapshot();
  EXPECT_EQ(kept_paths(summary), (std::set<std::string>{"request", "request/rare"}));
  EXPECT_EQ(summary.tree.at(1).calls, 20U);
  EXPECT_EQ(row(summary, "request").self, 200ms);
}

TEST(Budget, AHotSiteThatTurnsRareIsMeasuredInFullAgain) {
  recfn::Statistics statistics(with_budget<recfn::StatisticsOptions>());
  serve(statistics, 100, 5000);
  ASSERT_TRUE(row(statistics.snapshot(), "hot").muted);
  for (int i = 0; i < 6; ++i) {
    own_time += 50ms;
    statistics.reset();
  }
  for (int i = 0; i < 10; ++i) hot(100ms);
  const recfn::Summary summary = statistics.snapshot();
  EXPECT_EQ(row(summary, "hot").calls, 10U);
  EXPECT_EQ(row(summary, "hot").sampling_rate, 1);
  EXPECT_EQ(row(summary, "hot").self, 1s);
  EXPECT_EQ(summary.tree.size(), 1U);
}

TEST(Budget, ASnapshotIsExactIfNoCallWasSkippedBeforeIt) {
  const recfn::Statistics statistics(with_budget<recfn::StatisticsOptions>(1e-4));
  for (int i = 0; i < 1000; ++i) hot(40us);
  const recfn::ScopeStats stats = row(statistics.snapshot(), "hot");
  EXPECT_FALSE(stats.estimated);
  EXPECT_EQ(stats.self, 40ms);
  EXPECT_LT(row(statistics.snapshot(), "hot").sampling_rate, 0.1);
}

TEST(Budget, ThinsNoInstantOrCounter) {
  recfn::Profiler profiler(with_budget<recfn::ProfilerOptions>());
  for (int i = 0; i < 100'000; ++i) {
    RECFN_INSTANT("tick");
    RECFN_COUNTER("ticks", i);
    own_time += 100ns;
  }
  const recfn::Trace trace = profiler.stop();
  EXPECT_EQ(trace.instants.size(), 100'000U);
  EXPECT_EQ(trace.counters.size(), 100'000U);
}

TEST(Budget, ThinsOnlyTheObserversThatAreUnderIt) {
  auto following = with_budget<recfn::FlightRecorderOptions>();
  following.overhead_budget.reset();
  following.memory_per_thread = 16 << 20;
  auto outside = following;
  outside.overhead_budget = 0;
  const recfn::FlightRecorder follower(following);
  const recfn::FlightRecorder whole_recorder(outside);
  const recfn::Profiler whole_profiler(with_budget<recfn::ProfilerOptions>(0));
  const recfn::Statistics whole_statistics(with_budget<recfn::StatisticsOptions>(0));
  const recfn::Profiler profiler(with_budget<recfn::ProfilerOptions>(0.5));
  std::optional<recfn::Statistics> statistics(with_budget<recfn::StatisticsOptions>());
  serve(*statistics, 100, 5000);

  for (const recfn::Summary& summary :
       {recfn::summarize(whole_recorder.snapshot()), recfn::summarize(whole_profiler.snapshot()),
        whole_statistics.snapshot()}) {
    EXPECT_EQ(row(summary, "hot").samples, 500'000U);
    EXPECT_FALSE(row(summary, "hot").estimated);
  }
  for (const recfn::Summary& summary :
       {recfn::summarize(follower.snapshot()), recfn::summarize(profiler.snapshot()),
        statistics->snapshot()}) {
    expect_the_tree_without_hot(summary, 100);
    EXPECT_TRUE(row(summary, "hot").muted);
    EXPECT_LT(row(summary, "hot").samples, 20'000U);
    EXPECT_NEAR(row(summary, "hot").calls, 500'000, 200'000);
  }
}

TEST(Budget, ARecorderTakesEveryCallAgainOnceNobodyAsksForABudget) {
  recfn::FlightRecorderOptions options;
  options.clock = own_clock;
  const recfn::FlightRecorder recorder(options);
  serve(recfn::Statistics(with_budget<recfn::StatisticsOptions>()), 30, 5000);
  for (int i = 0; i < 50'000; ++i) hot(1ns);
  const recfn::Trace trace = recorder.snapshot();
  ASSERT_GT(trace.size(), 10'000U);
  for (const recfn::Trace::Scope& scope : trace.threads.at(0).scopes)
    ASSERT_EQ(scope.duration, 1ns);
}

TEST(Budget, NeverThinsAScopeThatIsWatchedForSlowCallsAndSaysSoOnce) {
  std::vector<std::string> messages;
  recfn::set_error_handler([&](std::string_view message) { messages.emplace_back(message); });
  const recfn::Statistics statistics(with_budget<recfn::StatisticsOptions>());
  serve(statistics, 30, 5000);
  ASSERT_TRUE(row(statistics.snapshot(), "hot").muted);

  auto options = with_budget<recfn::FlightRecorderOptions>();
  options.slow_scopes = {{"h*t", 1s}};
  options.max_dumps = 0;
  const recfn::FlightRecorder recorder(options);
  for (int i = 0; i < 10; ++i) {
    serve(statistics, 51, 1000);
    hot(2s);
  }
  EXPECT_EQ(recorder.dump_counts().suppressed, 10U);
  recfn::set_error_handler(nullptr);
  ASSERT_EQ(messages.size(), 1U);
  EXPECT_NE(messages[0].find("budget is not held"), std::string::npos);
}

TEST(Budget, AnErrorHandlerMayStopTheLastObserverUnderIt) {
  static std::atomic<std::int64_t> shared_time{0};
  recfn::FlightRecorderOptions options;
  options.clock = [] { return std::chrono::nanoseconds(shared_time.load()); };
  options.overhead_budget = 0.01;
  options.slow_scopes = {{"watched", 1h}};
  recfn::FlightRecorder recorder(options);
  std::atomic<bool> stopped{false};
  recfn::set_error_handler([&](std::string_view) {
    recorder.stop();
    stopped = true;
  });
  while (!stopped) {
    RECFN_SCOPE("watched");
    shared_time += 100;
  }
  recfn::set_error_handler(nullptr);
  for (int i = 0; i < 3; ++i) {
    recfn::FlightRecorder later(options);
    { RECFN_SCOPE("watched"); }
    EXPECT_EQ(later.snapshot().size(), 1U);
  }
}

TEST(Budget, EachObserverRefusesABadShare) {
  EXPECT_THROW(recfn::Profiler(with_budget<recfn::ProfilerOptions>(-1)).stop(),
               std::invalid_argument);
  EXPECT_THROW(recfn::FlightRecorder(with_budget<recfn::FlightRecorderOptions>(2)).stop(),
               std::invalid_argument);
}

TEST(Budget, RatesRecoverEvenIfNobodyReads) {
  // A measured call reads the clock, which lets the test see one without taking a snapshot.
  static thread_local int reads = 0;
  recfn::StatisticsOptions options;
  options.overhead_budget = 0.01;
  options.clock = [] { return ++reads, fake_clock(); };
  const recfn::Statistics statistics(options);
  const auto measured_of_hundred = [] {
    const int before = reads;
    for (int i = 0; i < 100; ++i) {
      RECFN_SCOPE("hot");
      pass(100);
    };
    return (reads - before) / 2;
  };
  for (int i = 0; i < 1000; ++i) measured_of_hundred();
  ASSERT_LT(measured_of_hundred(), 50);
  int waits = 0;
  for (; waits < 3000 && measured_of_hundred() < 100; ++waits) {
    pass(1'000'000'000);
    std::this_thread::sleep_for(10ms);
  }
  EXPECT_LT(waits, 3000);
}

TEST(Budget, NoOtherObserverSeesTheCalibration) {
  recfn::StatisticsOptions options;
  options.overhead_budget = 0.01;
  const recfn::Statistics first(options);
  const recfn::Statistics second(options);
  EXPECT_TRUE(first.snapshot().rows.empty());
  EXPECT_TRUE(second.snapshot().rows.empty());
}

}  // namespace
}  // namespace statistics_tests
