// The times and the nesting of synchronous scopes.
#include <recfn/observer.hpp>
#include <recfn/profiler.hpp>
#include <recfn/summary.hpp>

#include <list>
#include <random>
#include <vector>

#include "observers/timeline/trace_checks.hpp"

namespace {

using namespace std::chrono_literals;
using namespace trace_checks;
using recfn::Profiler;
using recfn::ProfilerOptions;

void recurse(int levels) {
  RECFN_SCOPE("recurse");
  pass(1ns);
  if (levels > 1) recurse(levels - 1);
}

TEST(Profiler, RecordsNamesPlacesTimesAndParents) {
  Profiler profiler(on_fake_clock<ProfilerOptions>());
  const nanoseconds origin = fake_clock();
  pass(5ns);
  const std::uint32_t line = __LINE__ + 2;
  {
    RECFN_SCOPE_IN("db", "outer");
    pass(10ns);
    RECFN_SCOPE("inner");
    pass(7ns);
  }
  pass(1ns);
  const Trace trace = profiler.stop();

  ASSERT_EQ(outline(trace), "outer(inner)");
  const auto& scopes = trace.threads[0].scopes;
  EXPECT_EQ(scopes[0].begin, 5ns);
  EXPECT_EQ(scopes[0].duration, 17ns);
  EXPECT_EQ(scopes[1].begin, 15ns);
  EXPECT_EQ(scopes[1].duration, 7ns);
  EXPECT_EQ(trace.sites[scopes[0].site].category, "db");
  EXPECT_EQ(trace.sites[scopes[0].site].line, line);
  EXPECT_EQ(trace.origin, origin);
  EXPECT_EQ(trace.duration, 23ns);
  EXPECT_EQ(trace.clock, Trace::Clock::os);
  EXPECT_EQ(trace.process_id, static_cast<std::uint32_t>(::getpid()));
#ifndef _WIN32
  EXPECT_EQ(trace.threads[0].id, trace.process_id);
#endif
}

TEST(Profiler, TheBuiltInClockAgreesWithTheMonotonicOne) {
  const auto now = [] { return std::chrono::steady_clock::now().time_since_epoch(); };
  Profiler profiler;
  const auto before = now();
  recfn::RecordFunction guard = RECFN_BEGIN("wait");
  const auto began = now();
  auto ended = began;
  while (ended - began < 5ms) ended = now();
  guard.end();
  const auto after = now();
  const Trace trace = profiler.stop();

  const Trace::Scope& scope = trace.threads.at(0).scopes.at(0);
  EXPECT_GT(trace.origin + scope.begin, before - 20us);
  EXPECT_LT(trace.origin + scope.begin, began + 20us);
  EXPECT_GT(trace.origin + scope.end(), ended - 20us);
  EXPECT_LT(trace.origin + scope.end(), after + 20us);
  EXPECT_GT(trace.scope_cost.count(), 0);
}

TEST(Profiler, KeepsDurationsOnBothSidesOfThirtyTwoBits) {
  const std::vector<nanoseconds> durations{0ns, nanoseconds(0xFFFFFFFF), nanoseconds(1LL << 32),
                                           72h};
  Profiler profiler(on_fake_clock<ProfilerOptions>());
  for (const nanoseconds duration : durations) {
    RECFN_SCOPE("long");
    pass(duration);
  }
  const Trace trace = profiler.stop();
  ASSERT_EQ(trace.size(), durations.size());
  for (std::size_t i = 0; i < durations.size(); ++i) {
    EXPECT_EQ(trace.threads[0].scopes[i].duration, durations[i]);
  }
}

TEST(Profiler, AnOpenScopeIsKeptUnfinishedWithItsChildren) {
  RECFN_SCOPE("began before");
  Profiler profiler(on_fake_clock<ProfilerOptions>());
  RECFN_SCOPE("outer");
  run_scopes(2);
  RECFN_DYNAMIC_SCOPE(std::string("middle"));
  run_scopes(1);
  RECFN_SCOPE("inner");
  pass(9ns);
  EXPECT_EQ(outline(profiler.snapshot()), "outer*(tick tick middle*(tick inner*))");
  const Trace trace = profiler.stop();
  EXPECT_EQ(outline(trace), "outer*(tick tick middle*(tick inner*))");
  EXPECT_EQ(trace.threads[0].scopes.back().duration, 9ns);
}

TEST(Profiler, RecursionIsExactAtAnyDepth) {
  Profiler profiler(on_fake_clock<ProfilerOptions>());
  recurse(3000);
  const Trace trace = profiler.stop();
  ASSERT_EQ(trace.size(), 3000U);
  EXPECT_TRUE(is_sound(trace));
  EXPECT_EQ(trace.threads[0].scopes.back().depth, 2999U);
  const recfn::Summary summary = recfn::summarize(trace);
  EXPECT_EQ(summary.find("recurse")->calls, 3000U);
  EXPECT_EQ(summary.find("recurse")->total, 3000ns);
}

// Opens and ends guards at random, and checks every scope against a model. `step` moves the clock.
void check_random_guards(unsigned seed, bool in_order, nanoseconds (*step)(std::mt19937&)) {
  struct Open {
    recfn::RecordFunction guard;
    std::uint32_t index;
  };
  std::mt19937 random(seed);
  std::vector<Trace::Scope> expected;
  std::list<Open> open;
  Profiler profiler(on_fake_clock<ProfilerOptions>());
  const nanoseconds origin = fake_clock();
  for (int action = 0; action < 400; ++action) {
    pass(step(random));
    if (open.empty() || random() % 2 == 0) {
      Trace::Scope& scope = expected.emplace_back();
      scope.begin = fake_clock() - origin;
      scope.parent = open.empty() ? Trace::none : open.back().index;
      scope.unfinished = true;
      open.push_back({random() % 3 == 0 ? RECFN_DYNAMIC_BEGIN("rich") : RECFN_BEGIN("plain"),
                      static_cast<std::uint32_t>(expected.size() - 1)});
    } else {
      const auto chosen = std::prev(open.end(), in_order ? 1 : long(1 + random() % open.size()));
      Trace::Scope& scope = expected[chosen->index];
      scope.duration = fake_clock() - origin - scope.begin;
      scope.unfinished = false;
      open.erase(chosen);
    }
  }
  pass(step(random));
  const Trace trace = profiler.stop();
  ASSERT_TRUE(is_sound(trace));
  ASSERT_EQ(trace.size(), expected.size());
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const Trace::Scope& scope = trace.threads[0].scopes[i];
    ASSERT_EQ(scope.parent, expected[i].parent) << "seed " << seed << ", scope " << i;
    ASSERT_EQ(scope.begin, expected[i].begin);
    ASSERT_EQ(scope.unfinished, expected[i].unfinished);
    ASSERT_EQ(scope.duration,
              scope.unfinished ? trace.duration - scope.begin : expected[i].duration);
  }
}

TEST(Profiler, RandomTreesComeBackWholeOnACoarseOrFrozenClock) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    check_random_guards(seed, true, [](auto& random) { return nanoseconds(random() % 8 == 0); });
    check_random_guards(seed, true, [](auto&) { return 0ns; });
  }
}

TEST(Profiler, GuardsThatEndInAnyOrderKeepTheirTimesAndParents) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    check_random_guards(seed, false, [](auto& random) { return nanoseconds(1 + random() % 9); });
  }
}

TEST(Profiler, AClockThatStallsJumpsOrStepsBackGivesNoAbsurdTime) {
  std::mt19937 random(3);
  const std::int64_t start = fake_time;
  const auto misbehave = [&] {
    const std::int64_t offsets[] = {0, 10, 500, -40, 1LL << 50, -(1LL << 50)};
    fake_time = start + offsets[random() % 6];
  };
  Profiler profiler(on_fake_clock<ProfilerOptions>());
  for (int i = 0; i < 500; ++i) {
    RECFN_SCOPE("outer");
    misbehave();
    RECFN_DYNAMIC_SCOPE("inner");
    misbehave();
  }
  fake_time = start + (1LL << 50);
  RECFN_SCOPE("open since the future");
  fake_time = start + 1000;
  const Trace trace = profiler.stop();
  EXPECT_EQ(trace.size(), 1001U);
  EXPECT_EQ(trace.duration, 1us);
  EXPECT_TRUE(is_sound(trace));
}

TEST(Profiler, AScopeInWhichTheClockSteppedBackTakesNoTime) {
  Profiler profiler(on_fake_clock<ProfilerOptions>());
  for (int i = 0; i < 3; ++i) {
    fake_time += 100;
    RECFN_SCOPE("backwards");
    fake_time -= 40;
  }
  fake_time += 1'000'000;
  const Trace trace = profiler.stop();
  ASSERT_EQ(trace.size(), 3U);
  for (const Trace::Scope& scope : trace.threads.at(0).scopes) EXPECT_EQ(scope.duration, 0ns);
}

TEST(Profiler, ScopesThatOnlyAnotherObserverSeesLeaveNoGap) {
  const auto other = recfn::add_global_observer(recfn::Observer([](const recfn::Call&) {}));
  ProfilerOptions options;
  options.categories = {"db"};
  options.names = {"q*"};
  Profiler profiler(options);
  {
    RECFN_SCOPE("request");
    RECFN_SCOPE_IN("db", "query");
    RECFN_SCOPE_IN("db", "parse");
    RECFN_DYNAMIC_SCOPE_IN("db", "quote");
  }
  { RECFN_SCOPE_IN("db", "quit"); }
  EXPECT_EQ(outline(profiler.stop()), "query(quote) quit");
}

TEST(Profiler, SampledCallsCarryTheirWeight) {
  ProfilerOptions options;
  options.sampling = 0.1;
  Profiler profiler(options);
  recfn::seed_sampling(1);
  run_scopes(20'000);
  const Trace trace = profiler.stop();
  EXPECT_NEAR(static_cast<double>(trace.size()), 2000, 200);
  EXPECT_TRUE(trace.parents_hidden);
  for (const Trace::Scope& scope : trace.threads.at(0).scopes) ASSERT_FLOAT_EQ(scope.weight, 10);
}

TEST(Profiler, SamplingRootsKeepsWholeTrees) {
  ProfilerOptions options;
  options.sampling_roots = 0.25;
  Profiler profiler(options);
  recfn::seed_sampling(1);
  for (int i = 0; i < 2000; ++i) run_request();
  const Trace trace = profiler.stop();
  EXPECT_NEAR(static_cast<double>(count_named(trace, "request")), 500, 90);
  EXPECT_EQ(trace.size(), 7 * count_named(trace, "request"));
  EXPECT_TRUE(has_whole_requests(trace));
  EXPECT_FALSE(trace.parents_hidden);
  for (const Trace::Scope& scope : trace.threads.at(0).scopes) ASSERT_FLOAT_EQ(scope.weight, 4);
}

}  // namespace
