// The controller alone, with no clock.
#include "observers/budget/controller.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <random>

namespace controller_tests {
namespace {

using namespace std::chrono_literals;
using recfn::budget::Controller;
using recfn::budget::Plan;
using recfn::budget::SiteLoad;
using recfn::budget::Throttling;
using Loads = std::vector<SiteLoad>;
using Sites = std::map<std::uint32_t, Throttling>;

const recfn::budget::Costs some_costs{40ns, 100ns, 1ns};

Sites sites_of(const Plan& plan) {
  Sites sites;
  for (const auto& [site, throttling] : plan.sites) sites[site] = throttling;
  return sites;
}

Sites step(Controller& controller, const Loads& loads) {
  return sites_of(controller.step(loads, {}));
}
Plan first_plan(const Loads& loads, double budget = 0.01) {
  return Controller(budget, some_costs).step(loads, {});
}

double share_spent(const Loads& loads, const Plan& plan) {
  Sites sites = sites_of(plan);
  double nanoseconds = 0;
  for (const SiteLoad& load : loads) {
    const Throttling throttling = sites[load.site];
    const double awake = load.calls * (plan.sites.empty() ? 40 : 1 + 99.0 / throttling.period);
    nanoseconds += throttling.muted ? awake * plan.look_share : awake;
  }
  return nanoseconds / 1e9;
}

TEST(BudgetController, LeavesALoadThatFitsAlone) {
  EXPECT_TRUE(first_plan({{0, 1, 200'000}, {0, 2, 40'000}}).sites.empty());
}

TEST(BudgetController, SamplesOnlyTheHotSiteAndSpendsAboutTheBudget) {
  const Loads loads{{0, 1, 10}, {0, 2, 5e6}, {0, 3, 5000}};
  const Plan plan = first_plan(loads);
  ASSERT_EQ(plan.sites.size(), 1U);
  EXPECT_EQ(plan.sites[0].site, 2U);
  EXPECT_FALSE(plan.sites[0].throttling.muted);
  EXPECT_NEAR(share_spent(loads, plan), 0.01, 0.0003);
}

SiteLoad torch_op(std::uint32_t site, double calls, bool exempt = false) {
  return {0, site, calls, {}, exempt, true};
}

const recfn::budget::Costs costs_with_torch{40ns, 100ns, 1ns, 0ns, 400ns};

TEST(BudgetController, GivesAllOfPyTorchsOperatorsOnePeriodThatPaysForItsCallbacks) {
  Controller controller(0.01, costs_with_torch);
  const auto plan_for = [&](double calls) {
    return controller.step({torch_op(1, calls), {0, 3, 100}}, {1e9, 0});
  };
  const Plan light = controller.step({torch_op(1, 15'000), torch_op(2, 10)}, {});
  EXPECT_EQ(light.torch_op_period, 1U);
  EXPECT_TRUE(light.sites.empty());

  const Plan heavy = plan_for(400'000);
  const std::uint32_t period = heavy.torch_op_period;
  EXPECT_LE(400'000 * 500e-9 / period, 0.01);
  EXPECT_GE(400'000 * 500e-9 / period, 0.007);
  EXPECT_EQ(sites_of(heavy), (Sites{{1, {period}}, {2, {period}}}));

  EXPECT_EQ(plan_for(440'000).torch_op_period, period);
  EXPECT_EQ(plan_for(320'000).torch_op_period, period);
  EXPECT_EQ(plan_for(15'000).torch_op_period, 1U);
}

TEST(BudgetController, HasPyTorchSkipNothingWhileAnOperatorIsWatched) {
  const Plan plan =
      Controller(0.01, costs_with_torch).step({torch_op(1, 400'000), torch_op(2, 10, true)}, {});
  EXPECT_EQ(plan.torch_op_period, 1U);
  EXPECT_TRUE(plan.exceeded);
}

TEST(BudgetController, MakesUpForCostsThatItUnderestimates) {
  const Loads loads{{0, 1, 10}, {0, 2, 1e6}, {0, 3, 5e8}};
  Controller controller(0.01, some_costs);
  Controller::Activity activity{1};
  const auto settle = [&](double real_costs) {
    for (int i = 0; i < 60; ++i) {
      activity.spent = real_costs * share_spent(loads, controller.step(loads, activity));
    }
    return *activity.spent;
  };
  EXPECT_NEAR(settle(3), 0.01, 0.0005);
  EXPECT_NEAR(settle(1), 0.01, 0.0005);
}

TEST(BudgetController, MutesTheMostFrequentWhereSkipsAloneExceedTheBudget) {
  const Loads loads{{0, 1, 1e8}, {0, 2, 1e6}, {0, 3, 100}};
  const Plan plan = first_plan(loads);
  Sites sites = sites_of(plan);
  EXPECT_TRUE(sites[1].muted);
  EXPECT_TRUE(!sites[2].muted && sites[2].period > 1);
  EXPECT_EQ(sites[3], Throttling());
  EXPECT_NEAR(share_spent(loads, plan), 0.01, 0.0003);
}

TEST(BudgetController, OfTwoSitesThatAreAsFrequentTheShorterGoesFirst) {
  for (const std::uint32_t shorter : {1U, 2U}) {
    const Plan plan =
        first_plan({{0, shorter, 45'000, 10ns}, {0, 3 - shorter, 45'000, 5us}, {0, 4, 1e6, 10ns}});
    Sites sites = sites_of(plan);
    EXPECT_GT(sites[shorter].period, 1U);
    EXPECT_EQ(sites[3 - shorter], Throttling());
  }
}

TEST(BudgetController, KeepsAnyLoadWithinTheBudgetAndSamplesHotterSitesLess) {
  std::mt19937_64 random(3);
  for (int trial = 0; trial < 500; ++trial) {
    Loads loads(1 + random() % (trial % 10 == 0 ? 400 : 20));
    std::uint32_t site = 0;
    for (SiteLoad& load : loads) load = {0, ++site, double(1 + random() % (2U << random() % 27))};
    const Plan plan = first_plan(loads);
    ASSERT_LE(share_spent(loads, plan), 0.01) << trial;
    Sites sites = sites_of(plan);
    for (const SiteLoad& a : loads) {
      for (const SiteLoad& b : loads) {
        const Throttling hotter = sites[a.site];
        const Throttling cooler = sites[b.site];
        ASSERT_TRUE(a.calls <= b.calls ||
                    std::tie(hotter.muted, hotter.period) >= std::tie(cooler.muted, cooler.period));
      }
    }
  }
}

TEST(BudgetController, GivesEachThreadItsOwnBudgetAndFollowsTheBusiest) {
  EXPECT_TRUE(first_plan({{0, 1, 200'000}, {1, 1, 200'000}, {2, 1, 200'000}}).sites.empty());
  EXPECT_EQ(sites_of(first_plan({{0, 1, 1e6}, {1, 1, 4e6}, {2, 1, 10}})),
            sites_of(first_plan({{0, 1, 4e6}})));
}

TEST(BudgetController, ManyThreadsOnFewCpusShareTheBudgetOfThoseCpus) {
  Loads loads;
  for (std::uint32_t thread = 0; thread < 100; ++thread) loads.push_back({thread, 1, 100'000});
  const Plan plan = Controller(0.01, some_costs).step(loads, {2});
  EXPECT_NEAR(share_spent(loads, plan), 0.02, 0.001);
}

TEST(BudgetController, FollowsLoadUpAtOnceAndDownWithinAFewSteps) {
  Controller controller(0.01, some_costs);
  const std::uint32_t busy = step(controller, {{0, 1, 1e6}})[1].period;
  EXPECT_GT(step(controller, {{0, 1, 5e6}})[1].period, 5 * busy);
  EXPECT_GT(step(controller, {})[1].period, 1U) << "one pause must not bring back the full cost";
  for (int i = 0; i < 2; ++i) step(controller, {});
  EXPECT_EQ(step(controller, {}), Sites{});
}

TEST(BudgetController, LeavesRareAndExemptSitesWholeWhateverTheBudget) {
  const Plan plan = first_plan({{0, 1, 100}, {0, 2, 1e6}, {0, 3, 1e6, {}, true}}, 1e-12);
  ASSERT_EQ(plan.sites.size(), 1U);
  EXPECT_EQ(plan.sites[0].site, 2U);
  EXPECT_TRUE(plan.exceeded);
  EXPECT_FALSE(first_plan({{0, 2, 1e6}, {0, 3, 1000, {}, true}}).exceeded);
}

TEST(BudgetController, TheBrakeSamplesOrMutesByHowDenseTheBurstIs) {
  const Controller controller(0.01, some_costs);
  EXPECT_EQ(controller.brake(50'000), Throttling());
  EXPECT_NEAR(controller.brake(1e6).period, 40, 1);
  EXPECT_FALSE(controller.brake(1e6).muted);
  EXPECT_TRUE(controller.brake(1e8).muted);
}

}  // namespace
}  // namespace controller_tests
