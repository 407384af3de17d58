// The verdicts of `recfn compare` on simulated layouts.
#include <gtest/gtest.h>

#include <array>

#include "compare/layout_intervals.hpp"
#include "simulation.hpp"

namespace simulation {
namespace {

using recfn::Verdict;

// What each layout adds to the log time.
struct Effects {
  std::vector<double> of_old;
  std::vector<double> of_new;
};

// Each layout is one of two speeds, 24% apart, whatever it is on the other side.
Effects two_speeds(Machine& machine, std::size_t layouts) {
  Effects effects;
  for (std::size_t i = 0; i < layouts; ++i) {
    for (auto* side : {&effects.of_old, &effects.of_new})
      side->push_back(machine.uniform() < 0.3 ? std::log(1.24) : 0);
  }
  return effects;
}

Effects spread_evenly(Machine& machine, std::size_t layouts) {
  Effects effects;
  for (std::size_t i = 0; i < layouts; ++i) {
    for (auto* side : {&effects.of_old, &effects.of_new}) side->push_back(0.02 * machine.normal());
  }
  return effects;
}

// The layouts go through four alignments, and the new code is `steps` further on in each. After one
// step, three layouts in four are slower.
Effects aligned_in_turn(std::size_t layouts, std::size_t steps) {
  constexpr std::array<double, 4> of_alignment{0, 0.08, 0.16, 0.24};
  Effects effects;
  for (std::size_t i = 0; i < layouts; ++i) {
    effects.of_old.push_back(of_alignment[i % 4]);
    effects.of_new.push_back(of_alignment[(i + steps) % 4]);
  }
  return effects;
}

Outcome compare_layouts(Machine& machine, const Effects& effects, double ratio) {
  const auto evidence = recfn::comparing::evidence_over_layouts(
      options_for_one_of(1), effects.of_old.size(), machine.seed());
  return run_to_verdict(*evidence, 10'000, [&](recfn::comparing::LayoutPair pair) {
    return machine.launch_both(effects.of_old[pair.of_old],
                               effects.of_new[pair.of_new] + std::log(ratio));
  });
}

struct Tally {
  int changes = 0;
  int slower = 0;
  int covered = 0;
};

template <class MakeEffects>
Tally tally_of_100(double ratio, const MakeEffects& make_effects) {
  Machine machine(7);
  Tally tally;
  for (int run = 0; run < 100; ++run) {
    const Outcome outcome = compare_layouts(machine, make_effects(machine), ratio);
    tally.changes += outcome.found_a_change() ? 1 : 0;
    tally.slower += outcome.finding.verdict == Verdict::slower ? 1 : 0;
    tally.covered += outcome.covers(std::log(ratio)) ? 1 : 0;
  }
  return tally;
}

TEST(Layouts, CodeThatOnlyMovedIsRarelyCalledChanged) {
  for (const Tally& tally :
       {tally_of_100(1, [](Machine& machine) { return two_speeds(machine, 16); }),
        tally_of_100(1, [](Machine& machine) { return two_speeds(machine, 32); }),
        tally_of_100(1, [](Machine& machine) { return spread_evenly(machine, 16); }),
        tally_of_100(1, [](Machine&) { return aligned_in_turn(16, 1); })}) {
    EXPECT_LE(tally.changes, 5);
    EXPECT_GE(tally.covered, 93);
  }
}

TEST(Layouts, LaunchesOfOneLayoutAreFooledByTheSameMove) {
  Machine machine(8);
  const Effects effects = aligned_in_turn(1, 1);
  const Outcome outcome = run_to_verdict(
      *recfn::comparing::evidence_over_launches(options_for_one_of(1)), 500,
      [&](auto) { return machine.launch_both(effects.of_old[0], effects.of_new[0]); });
  EXPECT_EQ(outcome.finding.verdict, Verdict::slower);
}

TEST(Layouts, FivePercentIsFoundWhereLikeLayoutsAlignBothSidesAlike) {
  const Tally tally = tally_of_100(1.05, [](Machine&) { return aligned_in_turn(16, 0); });
  EXPECT_GE(tally.slower, 98);
  EXPECT_GE(tally.covered, 93);
}

TEST(Layouts, FivePercentIsFoundAmongSmallEffects) {
  EXPECT_GE(tally_of_100(1.05, [](Machine& machine) { return spread_evenly(machine, 16); }).slower,
            95);
}

TEST(Layouts, FivePercentIsFoundAmongTwoSpeedsThatAreFarApart) {
  EXPECT_GE(tally_of_100(1.05, [](Machine& machine) { return two_speeds(machine, 32); }).slower,
            90);
}

TEST(Layouts, FivePercentIsFoundInALoopThatAlsoMoved) {
  for (const std::size_t layouts : {16, 32}) {
    const Tally tally = tally_of_100(1.05, [&](Machine&) { return aligned_in_turn(layouts, 1); });
    EXPECT_GE(tally.slower, 98);
    EXPECT_GE(tally.covered, 93);
  }
}

TEST(Layouts, AMinorityOfSlowTurnsIsSlowerWithTheIntervalOfTheMeans) {
  Machine machine(11);
  for (const std::size_t layouts : {3, 16}) {
    for (const double of_medians : {0.9, 1.0, 1.007}) {
      const Outcome outcome = run_to_verdict(
          *recfn::comparing::evidence_over_layouts(options_for_one_of(1), layouts, 1), 10'000,
          [&](auto) { return machine.take_turns(of_medians, 1.5); });
      EXPECT_EQ(outcome.finding.verdict, Verdict::slower) << layouts << " " << of_medians;
      EXPECT_NEAR(outcome.finding.log_ratio.estimate, std::log(1.5), 0.1);
      EXPECT_TRUE(outcome.finding.overruled_median_log_ratio);
    }
  }
}

TEST(Layouts, AMinorityOfSlowLayoutsIsNotTheSame) {
  recfn::PairedOptions options = options_for_one_of(1);
  options.margin = options.same_margin = 0.03;
  for (const std::size_t slow_layouts : {3, 8}) {
    const Outcome outcome = run_to_verdict(
        *recfn::comparing::evidence_over_layouts(options, 32, 1), 10'000, [&](auto pair) {
          const double time = pair.of_new < slow_layouts ? 2 : 1;
          return recfn::comparing::Sample{1, time, std::log(time)};
        });
    EXPECT_NE(outcome.finding.verdict, Verdict::same) << slow_layouts;
    EXPECT_NEAR(outcome.finding.log_ratio.estimate,
                std::log(2) * static_cast<double>(slow_layouts) / 32, 0.01);
  }
}

TEST(Layouts, IdenticalBuildsAreTheSameAsARule) {
  Machine machine(12);
  int same = 0;
  int overruled = 0;
  for (int run = 0; run < 50; ++run) {
    const Finding finding = compare_layouts(machine, aligned_in_turn(16, 0), 1).finding;
    same += finding.verdict == Verdict::same ? 1 : 0;
    overruled += finding.overruled_median_log_ratio ? 1 : 0;
  }
  EXPECT_GE(same, 48);
  EXPECT_LE(overruled, 1);
}

TEST(Layouts, GivingUpUsesTheLaunchesSinceTheLastLook) {
  Machine machine(10);
  const auto evidence = recfn::comparing::evidence_over_layouts(options_for_one_of(1), 16, 1);
  const auto width_after = [&](int launches) {
    for (; launches > 0; --launches) evidence->add(machine.launch_both(0, 0.007));
    return evidence->finding().log_ratio.high - evidence->finding().log_ratio.low;
  };
  const double before = width_after(15 * 16 + 3);
  ASSERT_EQ(evidence->finding().verdict, Verdict::inconclusive);
  evidence->give_up();
  EXPECT_LT(width_after(0), before);
}

TEST(Layouts, TheGroupedIntervalIsStudents) {
  // Group means of 0, 0, 0, 0 and 1, 1, 3, 3 have an error of sqrt(1 / 3), and t(6) is 2.4469.
  std::vector<double> levels(8, 1);
  levels.resize(16, 3);
  const auto interval = recfn::comparing::grouped_interval(std::vector<double>(16), levels, 0.05);
  EXPECT_NEAR(interval.high, 2 + 2.4469 * std::sqrt(1.0 / 3), 1e-4);
}

TEST(Layouts, TooFewOfThemStillShowAGreatChange) {
  Machine machine(9);
  EXPECT_EQ(compare_layouts(machine, aligned_in_turn(3, 1), 2).finding.verdict, Verdict::slower);
  // Of the 924 ways to deal twelve layouts, two are extreme, which is under a seventh of 5%.
  EXPECT_EQ(recfn::comparing::layouts_needed_for(0.95), 6U);
}

}  // namespace
}  // namespace simulation
