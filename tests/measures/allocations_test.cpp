// Allocations are exact, so they also show that the observers apply the rules to any measure.
#include <recfn/context.hpp>
#include <recfn/flight_recorder.hpp>
#include <recfn/observer.hpp>
#include <recfn/profiler.hpp>
#include <recfn/scope_stack.hpp>
#include <recfn/statistics.hpp>
#include <recfn/timer.hpp>

#include <gtest/gtest.h>

#include <memory>
#include <random>
#include <thread>

#include "allocating.hpp"
#include "measured.hpp"
#include "observers/statistics/fake_time.hpp"

namespace measures_tests {
namespace {

using recfn::Measure;

recfn::Statistics count_allocations() {
  return recfn::Statistics(with_allocations<recfn::StatisticsOptions>());
}

TEST(Allocations, AScopeHasItsOwnAndItsChildrens) {
  recfn::Statistics statistics = count_allocations();
  for (int i = 0; i < 3; ++i) {
    allocate(1);
    RECFN_SCOPE("outer");
    allocate(10);
    RECFN_SCOPE("inner");
    use_every_new();
  }
  const recfn::Summary summary = statistics.stop();
  EXPECT_EQ(pair_of(summary, "outer", Measure::allocations), Pair(27, 3));
  EXPECT_EQ(pair_of(summary, "inner", Measure::allocations), Pair(24, 24));
  EXPECT_EQ(pair_of(summary, "outer", Measure::allocated_bytes), Pair(30 + 3 * 255 * 64, 30));
  EXPECT_EQ(pair_of(summary, "outer", Measure::cpu), Pair(-1, -1));
}

void recurse(int depth) {
  RECFN_SCOPE("recurse");
  allocate(8);
  if (depth > 1) recurse(depth - 1);
}

TEST(Allocations, DeepRecursionCountsEachOnce) {
  recfn::Statistics statistics = count_allocations();
  recfn::Profiler profiler(with_allocations<recfn::ProfilerOptions>());
  recurse(1100);
  EXPECT_EQ(pair_of(statistics.stop(), "recurse", Measure::allocations), Pair(1100, 1100));
  EXPECT_EQ(pair_of(summarize(profiler.stop()), "recurse", Measure::allocations), Pair(1100, 1100));
}

void random_calls(std::mt19937& random, int depth) {
  const auto body = [&] {
    for (auto steps = random() % 4; steps > 0; --steps) {
      depth < 6 && random() % 2 == 0 ? random_calls(random, depth + 1)
                                     : allocate(1 + random() % 100);
    }
  };
  if (random() % 2 == 0) {
    RECFN_SCOPE("constant");
    return body();
  }
  RECFN_DYNAMIC_SCOPE(random() % 2 == 0 ? "one" : "other");
  body();
}

TEST(Allocations, TheThreeObserversAgreeOnRandomPrograms) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    recfn::Statistics statistics = count_allocations();
    recfn::Profiler profiler(with_allocations<recfn::ProfilerOptions>());
    const recfn::FlightRecorder recorder(with_allocations<recfn::FlightRecorderOptions>());
    std::mt19937 random(seed);
    for (int i = 0; i < 50; ++i) random_calls(random, 0);
    const auto figures = all_figures(statistics.stop());
    EXPECT_GT(figures.size(), 10U);
    EXPECT_EQ(all_figures(summarize(profiler.stop())), figures) << seed;
    EXPECT_EQ(all_figures(summarize(recorder.snapshot())), figures) << seed;
  }
}

TEST(Allocations, RecfnsOwnAndOtherThreadsAreLeftOut) {
  recfn::Statistics statistics = count_allocations();
  const recfn::Profiler profiler(with_allocations<recfn::ProfilerOptions>());
  std::atomic<int> step{0};
  std::thread other([&] {
    while (step.load() != 1) std::this_thread::yield();
    {
      RECFN_SCOPE("first of its thread");
      allocate(5);
    }
    step.store(2);
  });
  {
    RECFN_SCOPE("quiet");
    step.store(1);
    while (step.load() != 2) std::this_thread::yield();
    RECFN_DYNAMIC_SCOPE("a name that is new, and too long for a small string");
    const recfn::Context context = recfn::Context::current();
    statistics.snapshot();
    profiler.snapshot();
  }
  other.join();
  const recfn::Summary summary = statistics.stop();
  EXPECT_EQ(pair_of(summary, "quiet", Measure::allocations), Pair(0, 0));
  EXPECT_EQ(pair_of(summary, "first of its thread", Measure::allocated_bytes), Pair(5, 5));
}

TEST(Allocations, AResetStartsFromZero) {
  recfn::Statistics statistics = count_allocations();
  recurse(5);
  statistics.reset();
  recurse(2);
  EXPECT_EQ(pair_of(statistics.stop(), "recurse", Measure::allocations), Pair(2, 2));
}

TEST(Allocations, ASampleStandsForTheCallsThatWereSkipped) {
  auto options = with_allocations<recfn::StatisticsOptions>();
  auto for_trace = with_allocations<recfn::ProfilerOptions>();
  options.sampling = for_trace.sampling = 0.25;
  recfn::Statistics statistics(options);
  recfn::Profiler profiler(for_trace);
  recfn::seed_sampling(1);
  for (int i = 0; i < 1000; ++i) recurse(1);
  for (const recfn::Summary& summary : {statistics.stop(), summarize(profiler.stop())}) {
    const recfn::ScopeStats& row = summary.rows.at(0);
    EXPECT_LT(row.samples, 400U);
    EXPECT_EQ(pair_of(row, Measure::allocated_bytes), Pair(8 * row.calls, -1));
  }
}

TEST(Allocations, ThoseOfAThrottledScopeAreTheOwnOfTheScopeAroundIt) {
  auto options = statistics_tests::on_fake_time();
  options.allocations = true;
  options.overhead_budget = 0.01;
  recfn::Statistics statistics(options);
  recfn::seed_sampling(1);
  for (int batch = 0; batch < 20; ++batch) {
    {
      RECFN_SCOPE("batch");
      for (int i = 0; i < 10'000; ++i) {
        RECFN_SCOPE("item");
        allocate(8);
        statistics_tests::pass(1000);
      }
    }
    statistics.snapshot();
  }
  const recfn::Summary summary = statistics.stop();
  EXPECT_EQ(pair_of(summary, "batch", Measure::allocations), Pair(200'000, 200'000));
  const recfn::ScopeStats item = statistics_tests::row(summary, "item");
  EXPECT_LT(item.samples, item.calls / 2);
  EXPECT_NEAR(pair_of(item, Measure::allocations).first, item.calls, 1);
}

TEST(Allocations, AFiberDoesNotGetThoseOfAnother) {
  recfn::Statistics statistics = count_allocations();
  recfn::ScopeStack fiber;
  {
    RECFN_SCOPE("fiber");
    allocate(1);
    fiber.swap_with_thread();
    recurse(3);
    allocate(1000);
    fiber.swap_with_thread();
    allocate(2);
  }
  const recfn::Summary summary = statistics.stop();
  EXPECT_EQ(pair_of(summary, "fiber", Measure::allocated_bytes), Pair(3, 3));
  EXPECT_EQ(pair_of(summary, "recurse", Measure::allocated_bytes), Pair(24, 24));
}

TEST(Allocations, AnAsyncScopeHasNoneAndAnOpenOneThoseOfItsChildren) {
  recfn::Profiler profiler(with_allocations<recfn::ProfilerOptions>());
  RECFN_SCOPE("open");
  allocate(100);
  {
    const recfn::AsyncRecordFunction scope = RECFN_BEGIN_ASYNC("async");
    recurse(2);
  }
  const recfn::Summary summary = summarize(profiler.stop());
  EXPECT_EQ(pair_of(summary, "open", Measure::allocated_bytes), Pair(16, 0));
  EXPECT_TRUE(statistics_tests::row(summary, "async").async);
  EXPECT_EQ(pair_of(summary, "async", Measure::allocations), Pair(-1, -1));
}

TEST(Allocations, TheTimerCountsOnlyThoseOfTheStatement) {
  recfn::Timer timer =
      recfn::Timer::with_input([] { return std::make_unique<int>(); },
                               [](const std::unique_ptr<int>&) { allocate(10), allocate(30); });
  const recfn::Measurement measurement = timer.setup([] { allocate(7); }).timeit(100);
  EXPECT_NE(to_string(measurement).find("2 allocations and 40 bytes a call"), std::string::npos);

  const recfn::Compare compare({measurement});
  const recfn::Allocations read = recfn::parse_measurements(to_json(compare))
                                      .at(0)
                                      .allocations()
                                      .value_or(recfn::Allocations());
  EXPECT_EQ(std::pair(read.count, read.bytes), std::pair(2.0, 40.0));
  EXPECT_NE(to_csv(compare).find(",2,40\n"), std::string::npos);
}

TEST(Allocations, MergedMeasurementsWeighThemByCalls) {
  const recfn::Measurement plain(1, {recfn::Seconds(1)});
  const recfn::Measurement three_calls(3, {recfn::Seconds(1)});
  const recfn::Measurement a = plain.with_allocations(recfn::Allocations{8, 0});
  const recfn::Measurement b = three_calls.with_allocations(recfn::Allocations{0, 4});
  const recfn::Allocations both =
      recfn::merge({a, b}).at(0).allocations().value_or(recfn::Allocations());
  EXPECT_EQ(std::pair(both.count, both.bytes), std::pair(2.0, 3.0));
  EXPECT_FALSE(recfn::merge({a, plain}).at(0).allocations());
  EXPECT_THROW(plain.with_allocations(recfn::Allocations{-1, 0}), std::invalid_argument);
}

}  // namespace
}  // namespace measures_tests
