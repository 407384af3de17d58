// The controller alone, and then inside a Statistics, both on fake time.
#include "observers/statistics/budget.hpp"

#include <gtest/gtest.h>

#include <recfn/observer.hpp>

#include <map>
#include <random>
#include <thread>

#include "observers/statistics/fake_time.hpp"

namespace statistics_tests {
namespace {

using namespace std::chrono_literals;
using recfn::stats::BudgetController;
using recfn::stats::SiteLoad;
using Periods = std::map<std::uint32_t, std::uint32_t>;

const recfn::stats::Costs some_costs{40ns, 100ns, 1ns};

// `loads` are in calls a second.
Periods step(BudgetController& controller, std::vector<SiteLoad> loads) {
  for (SiteLoad& load : loads) load.calls /= 20;
  Periods periods;
  for (const auto& [site, period] : controller.step(50ms, loads)) periods[site] = period;
  return periods;
}

double share_spent(const std::vector<SiteLoad>& loads, const Periods& periods) {
  double nanoseconds = 0;
  for (const SiteLoad& load : loads) {
    const auto found = periods.find(load.site);
    nanoseconds += load.calls * (found == periods.end() ? 40 : 1 + 99.0 / found->second);
  }
  return nanoseconds / 1e9;
}

TEST(BudgetController, LeavesALoadThatFitsAlone) {
  BudgetController controller(0.01, some_costs);
  EXPECT_EQ(step(controller, {{0, 1, 200'000}, {0, 2, 40'000}}), Periods{});
}

TEST(BudgetController, ThinsOnlyTheHotSiteAndSpendsAboutTheBudget) {
  BudgetController controller(0.01, some_costs);
  const std::vector<SiteLoad> loads{{0, 1, 10}, {0, 2, 5e6}, {0, 3, 5000}};
  const Periods periods = step(controller, loads);
  ASSERT_EQ(periods.size(), 1U);
  EXPECT_EQ(periods.begin()->first, 2U);
  EXPECT_NEAR(share_spent(loads, periods), 0.01, 0.0003);
}

TEST(BudgetController, KeepsAnyLoadWithinTheBudgetAndHotterSitesThinner) {
  std::mt19937_64 random(3);
  for (int trial = 0; trial < 500; ++trial) {
    std::vector<SiteLoad> loads(1 + random() % 20);
    std::uint32_t site = 0;
    for (SiteLoad& load : loads) load = {0, ++site, double(1 + random() % (2U << random() % 18))};
    BudgetController controller(0.01, some_costs);
    Periods periods = step(controller, loads);
    ASSERT_LE(share_spent(loads, periods), 0.01);
    for (const SiteLoad& a : loads) {
      for (const SiteLoad& b : loads) {
        ASSERT_TRUE(a.calls <= b.calls || periods[a.site] >= periods[b.site]);
      }
    }
  }
}

TEST(BudgetController, GivesEachThreadItsOwnBudgetAndFollowsTheBusiest) {
  BudgetController spread(0.01, some_costs);
  EXPECT_EQ(step(spread, {{0, 1, 200'000}, {1, 1, 200'000}, {2, 1, 200'000}}), Periods{});
  BudgetController alone(0.01, some_costs);
  BudgetController among_others(0.01, some_costs);
  EXPECT_EQ(step(among_others, {{0, 1, 1e6}, {1, 1, 4e6}, {2, 1, 10}}), step(alone, {{0, 1, 4e6}}));
}

TEST(BudgetController, FollowsLoadUpAtOnceAndDownWithinAFewSteps) {
  BudgetController controller(0.01, some_costs);
  const std::uint32_t busy = step(controller, {{0, 1, 1e6}})[1];
  EXPECT_GT(step(controller, {{0, 1, 5e6}})[1], 5 * busy);
  EXPECT_GT(step(controller, {})[1], 1U) << "one pause must not bring back the full cost";
  for (int i = 0; i < 2; ++i) step(controller, {});
  EXPECT_EQ(step(controller, {}), Periods{});
}

TEST(BudgetController, KeepsSamplesComingWhenSkipsAloneExceedTheBudget) {
  BudgetController controller(0.01, some_costs);
  EXPECT_NEAR(1e8 / step(controller, {{0, 1, 1e8}})[1], 25'000, 100);
  BudgetController stingy(1e-12, some_costs);
  EXPECT_EQ(step(stingy, {{0, 1, 100}, {0, 2, 1e6}}), (Periods{{2, 5000}}));
}

TEST(BudgetController, TheBrakeCatchesABurstAndLeavesASteadyLoadAlone) {
  const BudgetController controller(0.01, some_costs);
  const std::uint32_t samples = controller.samples_between_brakes();
  EXPECT_NEAR(controller.brake(1, samples * 200ns), 50, 1);
  EXPECT_EQ(controller.brake(50, samples * 10us), 50U);
  EXPECT_EQ(controller.brake(50, 0ns), 50U);
  EXPECT_EQ(controller.brake(1U << 19, 1ns), BudgetController::longest_period);
}

// A second of calls, nine in ten of 100 ns and the others of 1100 ns, with ten rare ones among
// them.
constexpr int calls_in_a_busy_second = 5'000'000;

void hot(std::int64_t nanoseconds) {
  RECFN_SCOPE("hot");
  pass(nanoseconds);
}

void run_busily(const recfn::Statistics& statistics, int calls) {
  for (int i = 0; i < calls; ++i) {
    hot(i % 10 == 0 ? 1100 : 100);
    if (i % (calls_in_a_busy_second / 10) == 0) RECFN_BEGIN("rare").end();
    if (i % (calls_in_a_busy_second / 20) == 0) statistics.snapshot();  // Also takes a step.
  }
}

recfn::Statistics with_budget() {
  recfn::StatisticsOptions options = on_fake_time();
  options.overhead_budget = 0.01;
  return recfn::Statistics(options);
}

TEST(Budget, KeepsRareScopesExactAndHotOnesUnbiased) {
  const recfn::Statistics statistics = with_budget();
  recfn::seed_sampling(5);
  run_busily(statistics, calls_in_a_busy_second);
  const recfn::Summary summary = statistics.snapshot();
  EXPECT_EQ(row(summary, "rare").calls, 10U);
  EXPECT_EQ(row(summary, "rare").sampling_rate, 1);
  EXPECT_FALSE(row(summary, "rare").estimated);

  // The budget's thread moves the steps about, so the margins are six standard errors.
  const recfn::ScopeStats stats = row(summary, "hot");
  EXPECT_TRUE(stats.estimated);
  EXPECT_LT(stats.sampling_rate, 0.02);
  EXPECT_LT(stats.samples, 60'000U);
  EXPECT_NEAR(stats.calls, 5e6, 0.25e6);
  EXPECT_NEAR(stats.total.count(), 1e9, 0.09e9);
  EXPECT_EQ(stats.quantile(0.8), 100ns);
  EXPECT_EQ(stats.quantile(0.95), 1100ns);
  EXPECT_FALSE(stats.self.has_value());
  EXPECT_TRUE(summary.tree.empty());
}

TEST(Budget, AHotSiteThatTurnsRareIsMeasuredInFullAgain) {
  recfn::Statistics statistics = with_budget();
  run_busily(statistics, 500'000);
  ASSERT_LT(row(statistics.snapshot(), "hot").sampling_rate, 0.1);
  for (int i = 0; i < 6; ++i) {
    pass(50'000'000);
    statistics.reset();
  }
  for (int i = 0; i < 10; ++i) hot(100'000'000);
  const recfn::Summary summary = statistics.snapshot();
  EXPECT_EQ(row(summary, "hot").calls, 10U);
  EXPECT_EQ(row(summary, "hot").sampling_rate, 1);
  EXPECT_EQ(row(summary, "hot").self, 1s);
  EXPECT_EQ(summary.tree.size(), 1U);
}

TEST(Budget, ASnapshotIsExactIfNoCallWasSkippedBeforeIt) {
  // For the budget's thread no time passes, so only snapshots take steps.
  static thread_local std::chrono::nanoseconds now{};
  recfn::StatisticsOptions options;
  options.overhead_budget = 1e-4;
  options.clock = [] { return now; };
  const recfn::Statistics statistics(options);
  for (int i = 0; i < 1000; ++i) {
    RECFN_SCOPE("hot");
    now += 30us;
  }
  const recfn::ScopeStats stats = row(statistics.snapshot(), "hot");
  EXPECT_FALSE(stats.estimated);
  EXPECT_EQ(stats.self, 30ms);
  EXPECT_LT(row(statistics.snapshot(), "hot").sampling_rate, 0.1);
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
    for (int i = 0; i < 100; ++i) hot(100);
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
