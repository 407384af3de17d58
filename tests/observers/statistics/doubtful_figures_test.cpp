// A figure is right, or says that it is not: after losses, under sampling, and after a longjmp.
#include <gtest/gtest.h>

#include <recfn/export.hpp>
#include <recfn/flight_recorder.hpp>
#include <recfn/observer.hpp>
#include <recfn/profiler.hpp>

#include <cmath>
#include <csetjmp>
#include <stdexcept>
#include <thread>

#include "observers/statistics/fake_time.hpp"

namespace statistics_tests {
namespace {

template <class Options>
Options faked() {
  Options options;
  options.clock = fake_clock;
  return options;
}

bool mentions(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

void chore(std::int64_t time) {
  RECFN_SCOPE("chore");
  pass(time);
}

void errand(int chores) {
  RECFN_SCOPE("errand");
  pass(5);
  for (int i = 0; i < chores; ++i) chore(100);
}

TEST(Losses, AFullProfilerDoesNotKnowTheSelfTimeOfWhatWasOpen) {
  auto options = faked<recfn::ProfilerOptions>();
  options.memory_limit = 16 << 10;
  recfn::Profiler profiler(options);
  {
    RECFN_SCOPE("early");
    pass(7), chore(100);
  }
  errand(5000);
  const recfn::Summary summary = recfn::summarize(profiler.stop());
  EXPECT_FALSE(row(summary, "errand").self.has_value());
  EXPECT_EQ(row(summary, "early").self, std::chrono::nanoseconds(7));
  EXPECT_EQ(row(summary, "chore").self, row(summary, "chore").total);
  EXPECT_TRUE(mentions(recfn::to_table(summary), "Self time is unknown where children were lost"));
  EXPECT_FALSE(mentions(recfn::to_table(summary), "Self %"));
}

TEST(Losses, NorDoesARingThatHasReplacedTheChildren) {
  auto options = faked<recfn::FlightRecorderOptions>();
  options.memory_per_thread = 16 << 10;
  const recfn::FlightRecorder recorder(options);
  errand(5000);
  const recfn::Summary summary = recfn::summarize(recorder.snapshot());
  EXPECT_FALSE(row(summary, "errand").self.has_value());
  EXPECT_EQ(row(summary, "chore").self, row(summary, "chore").total);
}

TEST(Losses, ThoseAtALimitOfTheCoreAreInEveryOutput) {
  recfn::set_error_handler([](std::string_view) {});
  recfn::Statistics statistics(on_fake_time());
  recfn::Profiler profiler(faked<recfn::ProfilerOptions>());
  std::vector<recfn::RecordFunction> open;
  for (std::size_t i = 0; i < recfn::limits::depth + 3; ++i) open.push_back(RECFN_BEGIN("deep"));
  while (!open.empty()) pass(1), open.pop_back();
  for (const recfn::Summary& summary : {statistics.stop(), recfn::summarize(profiler.stop())}) {
    EXPECT_EQ(row(summary, "deep").calls, recfn::limits::depth);
    EXPECT_FALSE(row(summary, "deep").self.has_value());
    EXPECT_TRUE(mentions(recfn::to_table(summary), "3 scopes dropped"));
    EXPECT_TRUE(mentions(recfn::to_csv(summary), "\n(dropped),,,,3,"));
    EXPECT_TRUE(mentions(recfn::to_json(summary), "\"dropped\":3,"));
    EXPECT_TRUE(mentions(recfn::to_prometheus(summary), "\nrecfn_dropped_scopes_total 3\n"));
  }
  recfn::set_error_handler(nullptr);
}

TEST(Losses, SoAreThoseOfArgumentsAndOtherEvents) {
  recfn::Trace trace;
  trace.lost = {0, 2, 5};
  const recfn::Summary summary = recfn::summarize(trace);
  EXPECT_TRUE(
      mentions(recfn::to_table(summary), "2 other events dropped.\n5 input or output values"));
  EXPECT_TRUE(mentions(recfn::to_csv(summary), "\n(arguments dropped),,,,5,"));
  EXPECT_TRUE(mentions(recfn::to_json(summary), "\"dropped_events\":2,\"dropped_arguments\":5,"));
  EXPECT_TRUE(mentions(recfn::to_prometheus(summary), "\nrecfn_dropped_events_total 2\n"));
}

TEST(Estimates, TheErrorCoversTheTruthAboutNineteenTimesInTwenty) {
  for (const bool whole_trees : {false, true}) {
    int covered = 0;
    for (std::uint64_t seed = 1; seed <= 100; ++seed) {
      recfn::StatisticsOptions options = on_fake_time();
      (whole_trees ? options.sampling_roots : options.sampling) = 0.1;
      recfn::Statistics statistics(options);
      recfn::seed_sampling(seed);
      for (int i = 0; i < 500; ++i) errand(10);
      const recfn::ScopeStats chores = row(statistics.stop(), "chore");
      const auto total = static_cast<double>(chores.total.count());
      covered += std::abs(total - 500'000) <= chores.error * total ? 1 : 0;
      ASSERT_LT(chores.error, whole_trees ? 0.4 : 0.11);
    }
    EXPECT_GE(covered, 88);
    EXPECT_LT(covered, 100);
  }
}

TEST(Estimates, ATraceGivesTheSameError) {
  recfn::StatisticsOptions options = on_fake_time();
  auto traced = faked<recfn::ProfilerOptions>();
  options.sampling_roots = traced.sampling_roots = 0.25;
  recfn::Statistics statistics(options);
  recfn::Profiler profiler(traced);
  recfn::seed_sampling(1);
  for (int i = 0; i < 500; ++i) errand(i % 7);
  const recfn::Summary summary = statistics.stop();
  EXPECT_NEAR(row(summary, "chore").error, row(recfn::summarize(profiler.stop()), "chore").error,
              1e-9);
  EXPECT_TRUE(mentions(recfn::to_table(summary), "Error  Sampled"));
  EXPECT_TRUE(mentions(recfn::to_csv(summary), ",line,error,muted\n"));
  EXPECT_TRUE(mentions(recfn::to_prometheus(summary), "recfn_scope_error_ratio{scope=\"chore\""));
}

void descend(int depth, const recfn::Statistics& statistics) {
  RECFN_SCOPE("descend");
  pass(300);
  if (depth == 12) statistics.snapshot();  // Has the budget take a step.
  for (int i = 0; i < 2 && depth > 0; ++i) descend(depth - 1, statistics);
}

TEST(Estimates, AThrottledRecursionStaysWithinItsMeasuredParent) {
  recfn::StatisticsOptions options = on_fake_time();
  auto traced = faked<recfn::ProfilerOptions>();
  options.overhead_budget = traced.overhead_budget = 0.05;
  recfn::Statistics statistics(options);
  recfn::Profiler profiler(traced);
  recfn::seed_sampling(1);
  std::chrono::nanoseconds before{};
  for (int i = 0; i < 20; ++i) {
    RECFN_SCOPE("parent");
    descend(15, statistics);
    const std::chrono::nanoseconds total = row(statistics.snapshot(), "descend").total;
    ASSERT_GE(total, before);
    before = total;
  }
  for (const recfn::Summary& summary : {recfn::summarize(profiler.stop()), statistics.stop()}) {
    ASSERT_GT(row(summary, "descend").sum, row(summary, "parent").total);
    EXPECT_TRUE(row(summary, "descend").estimated);
    EXPECT_LE(row(summary, "descend").total, row(summary, "parent").total);
  }
}

TEST(Estimates, NoTotalFallsWhileARecursionRunsOnAnotherThread) {
  recfn::StatisticsOptions options = on_fake_time();
  options.sampling_roots = 0.9;
  const recfn::Statistics statistics(options);
  std::atomic<bool> done{false};
  std::thread worker([&] {
    recfn::seed_sampling(1);
    for (int i = 0; i < 200; ++i) descend(11, statistics);
    done = true;
  });
  for (recfn::ScopeStats before; !done && !HasFailure();) {
    const recfn::ScopeStats now = row(statistics.snapshot(), "descend");
    EXPECT_GE(now.total, before.total);
    EXPECT_GE(now.sum, before.sum);
    EXPECT_GE(now.self, before.self);
    EXPECT_GE(now.calls, before.calls);
    EXPECT_GE(now.samples, before.samples);
    EXPECT_EQ(now.estimated, now.calls != 0);
    before = now;
  }
  worker.join();
}

TEST(Distortion, IsMarkedOnlyIfMeasuringTookOverATenthOfTheRun) {
  recfn::Profiler profiler(faked<recfn::ProfilerOptions>());
  errand(1000);
  {
    RECFN_SCOPE("long wait");
    pass(100'000);
  }
  recfn::Summary summary = recfn::summarize(profiler.stop());
  summary.overhead = summary.duration * 9 / 100;
  EXPECT_FALSE(mentions(recfn::to_table(summary), "distorted"));
  summary.overhead = summary.duration / 4;
  for (const bool tree : {false, true}) {
    const std::string table = recfn::to_table(summary, {recfn::SortBy::total, 0, tree});
    const auto is_marked = [&](const char* name) {
      const std::size_t start = table.find(name);
      return mentions(table.substr(start, table.find('\n', start) - start), "distorted");
    };
    EXPECT_TRUE(is_marked("errand") && is_marked("chore") && !is_marked("long wait")) << table;
    EXPECT_TRUE(mentions(table, "25% of the run") && mentions(table, "budget=1%") &&
                mentions(table, "exclude=chore"));
  }
}

struct Cleanup {
  ~Cleanup() { RECFN_SCOPE("cleanup"); }
};

TEST(Exceptions, MarkTheScopesThatTheyEndWhereInputsAreRecorded) {
  auto options = faked<recfn::ProfilerOptions>();
  options.record_inputs = true;
  recfn::Profiler profiler(options);
  try {
    RECFN_SCOPE("plain");
    RECFN_SCOPE("with input", "n", 1);
    const auto async = RECFN_BEGIN_ASYNC("async");
    const Cleanup cleanup;
    throw std::runtime_error("no");
  } catch (const std::runtime_error&) {
    RECFN_SCOPE("handler");
  }
  const recfn::Trace trace = profiler.stop();
  std::string marked;
  for (const recfn::Trace::Scope& scope : trace.threads.at(0).scopes) {
    if (scope.exception) marked += trace.sites[scope.site].name + ";";
  }
  EXPECT_EQ(marked, "plain;with input;");
  EXPECT_TRUE(trace.async_scopes.at(0).exception);
}

// NOLINTBEGIN(cert-err52-cpp)
std::jmp_buf recovery;

[[gnu::noinline]] void fail_two_deep() {
  RECFN_SCOPE("script");
  RECFN_DYNAMIC_SCOPE(std::string_view("statement"));
  pass(10);
  std::longjmp(recovery, 1);
}

[[gnu::noinline]] void run_protected() {
  if (setjmp(recovery) == 0) fail_two_deep();
}
// NOLINTEND(cert-err52-cpp)

TEST(Longjmp, SkippedScopesEndWithTheOneAroundThem) {
  constexpr std::uint64_t requests = recfn::limits::depth + 10;
  static std::string errors;
  recfn::set_error_handler([](std::string_view message) { errors += message; });
  recfn::Statistics statistics(on_fake_time());
  recfn::Profiler profiler(faked<recfn::ProfilerOptions>());
  for (std::uint64_t i = 0; i < requests; ++i) {
    RECFN_SCOPE("request");
    run_protected();
  }
  for (const recfn::Summary& summary : {statistics.stop(), recfn::summarize(profiler.stop())}) {
    ASSERT_EQ(summary.tree.size(), 3U);
    EXPECT_EQ(path_of(summary, summary.tree[2]), "request/script/statement");
    for (const recfn::CallNode& node : summary.tree) {
      EXPECT_EQ(node.calls, requests);
      EXPECT_EQ(node.total, requests * std::chrono::nanoseconds(10));
    }
  }
  EXPECT_TRUE(mentions(errors, "longjmp"));
}

// It holds a guard of a block's site, as the frame of a suspended coroutine does.
recfn::RecordFunction begin_and_suspend() {
  static recfn_site site = recfn::detail::site_in_form(
      recfn::detail::Form::statement,
      recfn::detail::site_record("suspended", "default", __FILE__, __LINE__, recfn::Kind::scope,
                                 RECFN_NAMED_BY_SITE));
  return recfn::RecordFunction(recfn_begin(&site, ""));
}

TEST(Longjmp, AGuardThatWasOnlySuspendedDoesNoHarmAndIsNotMistakenAgain) {
  std::string errors;
  recfn::set_error_handler([&](std::string_view message) { errors += message; });
  recfn::Statistics statistics(on_fake_time());
  for (int round = 0; round < 2; ++round) {
    recfn::RecordFunction suspended;
    {
      RECFN_SCOPE("launch");
      suspended = begin_and_suspend();
      pass(1);
    }
    RECFN_SCOPE("later");
    pass(100);
    suspended.end();
  }
  const recfn::Summary summary = statistics.stop();
  EXPECT_EQ(row(summary, "suspended").sum.count(), 1 + 101);
  EXPECT_EQ(row(summary, "later").sum.count(), 200);
  EXPECT_TRUE(mentions(errors, "RECFN_BEGIN_ASYNC"));
  recfn::set_error_handler(nullptr);
}

}  // namespace
}  // namespace statistics_tests
