// The verdicts of `recfn compare` on simulated launches.
#include <gtest/gtest.h>

#include <algorithm>

#include "simulation.hpp"

namespace simulation {
namespace {

using recfn::Verdict;
using recfn::comparing::evidence_over_launches;

Outcome compare_launches(Machine& machine, double ratio, const recfn::PairedOptions& options) {
  return run_to_verdict(*evidence_over_launches(options), 500,
                        [&](auto) { return machine.launch_both(0, std::log(ratio)); });
}

TEST(Launches, ThreePercentIsFoundInAFewDozenLaunches) {
  Machine machine(1);
  std::vector<int> launches;
  for (int run = 0; run < 200; ++run) {
    const Outcome outcome = compare_launches(machine, 1.03, options_for_one_of(1));
    if (outcome.finding.verdict == Verdict::slower) launches.push_back(outcome.launches);
  }
  ASSERT_GE(launches.size(), 198U);
  std::sort(launches.begin(), launches.end());
  EXPECT_LE(launches[100], 30);
}

TEST(Launches, NothingIsTheSameWhileItsEstimateIsAboveTheMargin) {
  Machine machine(9);
  int same = 0;
  for (int run = 0; run < 100; ++run) {
    const Outcome outcome = compare_launches(machine, 1.0075, options_for_one_of(1));
    if (outcome.finding.verdict != Verdict::same) continue;
    ++same;
    EXPECT_LE(outcome.finding.log_ratio.estimate, std::log(1.005));
  }
  EXPECT_GT(same, 0);
}

TEST(Launches, AFasterSideIsCalledFaster) {
  Machine machine(2);
  EXPECT_EQ(compare_launches(machine, 0.9, options_for_one_of(1)).finding.verdict, Verdict::faster);
}

TEST(Launches, IdenticalSuitesAreTheSameAndRaiseNoAlarm) {
  Machine machine(3);
  int suites_with_alarms = 0;
  int same = 0;
  for (int run = 0; run < 40; ++run) {
    bool alarm = false;
    for (int benchmark = 0; benchmark < 50; ++benchmark) {
      const Outcome outcome = compare_launches(machine, 1, options_for_one_of(50));
      alarm |= outcome.found_a_change();
      same += outcome.finding.verdict == Verdict::same ? 1 : 0;
    }
    suites_with_alarms += alarm ? 1 : 0;
  }
  EXPECT_LE(suites_with_alarms, 2);
  EXPECT_GE(same, 1900);
}

// Without a margin to hide behind, and with 500 looks, only the interval holds the rate down.
TEST(Launches, LookingAfterEveryLaunchKeepsTheErrorRate) {
  Machine machine(4);
  recfn::PairedOptions options = options_for_one_of(1);
  options.margin = options.same_margin = 0;
  int alarms = 0;
  for (int run = 0; run < 400; ++run)
    alarms += compare_launches(machine, 1, options).found_a_change() ? 1 : 0;
  EXPECT_LE(alarms, 20);
}

TEST(Launches, IntervalsCoverTheTruthWhereTheyStop) {
  Machine machine(5);
  for (const double ratio : {0.95, 1.0, 1.007, 1.015, 1.03}) {
    int covered = 0;
    for (int run = 0; run < 200; ++run)
      covered += compare_launches(machine, ratio, options_for_one_of(1)).covers(std::log(ratio));
    EXPECT_GE(covered, 186) << ratio;
  }
}

TEST(Launches, AMinorityOfSlowLaunchesIsNotTheSame) {
  Machine machine(6);
  int launch = 0;
  const Outcome outcome =
      run_to_verdict(*evidence_over_launches(options_for_one_of(1)), 500, [&](auto) {
        const double slow = ++launch % 5 == 0 ? 3 : 1 + 0.001 * machine.normal();
        return recfn::comparing::Sample{1, slow, std::log(slow)};
      });
  EXPECT_EQ(outcome.finding.verdict, Verdict::slower);
  EXPECT_GT(outcome.finding.log_ratio.estimate, std::log(1.1));
  EXPECT_GT(outcome.finding.log_ratio.low, std::log(1.005));
  EXPECT_NEAR(outcome.finding.overruled_median_log_ratio.value_or(1), 0, 0.01);
}

// At 0.7%, the medians have no verdict of their own.
TEST(Launches, AMinorityOfSlowTurnsIsSlowerWithTheIntervalOfTheMeans) {
  Machine machine(11);
  for (const double of_medians : {0.9, 1.0, 1.007}) {
    const Outcome outcome =
        run_to_verdict(*evidence_over_launches(options_for_one_of(1)), 40,
                       [&](auto) { return machine.take_turns(of_medians, 1.5); });
    EXPECT_EQ(outcome.finding.verdict, Verdict::slower) << of_medians;
    EXPECT_TRUE(outcome.covers(std::log(1.5))) << of_medians;
    EXPECT_GT(outcome.finding.log_ratio.low, std::log(1.005)) << of_medians;
  }
}

TEST(Launches, ItDoesNotGiveUpBeforeThereIsAnInterval) {
  const auto evidence = evidence_over_launches(options_for_one_of(50));
  while (!evidence->has_enough_to_give_up()) evidence->add({1, 2, std::log(2)});
  EXPECT_EQ(evidence->finding().verdict, Verdict::slower);
}

}  // namespace
}  // namespace simulation
