// Rare slow calls, which a median does not see, and interruptions, which look much like them.
#include <algorithm>
#include <map>

#include "timer/support.hpp"

namespace timer_test {
namespace {

using recfn::PairedResult;

// A call takes `call_ns`, and one in `period` pauses as well.
struct Statement {
  double call_ns = 100;
  double period = 1;
  double pause_ns = 0;
  double calls = 0;

  double mean_ns() const { return call_ns + pause_ns / period; }

  double run(double count) {
    const double pauses = std::floor((calls + count) / period) - std::floor(calls / period);
    calls += count;
    return count * call_ns + pauses * pause_ns;
  }
};

// Stops whatever runs for half to one and a half times `pause_ns`, at random moments.
struct Scheduler {
  double every_ns = HUGE_VAL;
  double pause_ns = 0;
  double jitter = 0;
};

class Machine {
 public:
  explicit Machine(Scheduler scheduler = {}, std::uint64_t seed = 1)
      : scheduler_(scheduler), random_(seed) {
    options.seed = seed;
  }

  Timer timer(Statement statement) {
    return clock.timer_of_blocks([this, statement](double calls) mutable {
      const double own = statement.run(calls) * (1 + scheduler_.jitter * random_.bell());
      const double pauses = std::floor(own / scheduler_.every_ns + random_.uniform());
      return own + pauses * scheduler_.pause_ns * (0.5 + random_.uniform());
    });
  }

  PairedResult compare(const Statement& baseline, const Statement& candidate) {
    return compare_paired(timer(baseline), timer(candidate), options);
  }

  FakeClock clock;
  recfn::PairedOptions options;

 private:
  Scheduler scheduler_;
  Random random_;
};

constexpr Statement steady{};
constexpr Statement flushing{100, 20'000, 20e6};
constexpr Scheduler quiet{50e6, 1e6, 0.01};
constexpr Scheduler busy{4e6, 4e6, 0.01};

TEST(RareCalls, TheMeansGiveTheVerdictThatTheMediansMiss) {
  const PairedResult result = Machine().compare(steady, flushing);
  EXPECT_EQ(result.verdict, Verdict::slower);
  EXPECT_EQ(result.stop_reason, StopReason::converged);
  EXPECT_TRUE(result.means_disagree);
  EXPECT_NEAR(result.mean_ratio, 11, 0.2);
  EXPECT_NEAR(result.mean_ratio, result.candidate.mean() / result.baseline.mean(), 1e-9);
  EXPECT_EQ(to_string(result),
            "B is 11.0x slower on average, though 0.0% at the median (95%: 0.0% to 0.0%)");
  EXPECT_EQ(Machine().compare(flushing, steady).verdict, Verdict::faster);
}

TEST(RareCalls, NoRarityOrSizePassesForSameOnEitherSide) {
  Random random(1);
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    // It recurs within 0.1 s of calls, and adds from 3% to a thousandfold.
    Statement rare{100, std::round(std::pow(10, 2 + 4 * random.uniform()))};
    rare.pause_ns = rare.period * 100 * std::pow(10, 4.5 * random.uniform() - 1.5);
    rare.calls = std::floor(rare.period * random.uniform());
    SCOPED_TRACE(testing::Message() << "1 in " << rare.period << ", " << rare.pause_ns << " ns");
    Machine machine({HUGE_VAL, 0, 0.01}, seed);
    const bool swap = seed % 2 == 1;
    const Verdict verdict = machine.compare(swap ? rare : steady, swap ? steady : rare).verdict;
    const Verdict right = swap ? Verdict::faster : Verdict::slower;
    const bool time_for_thirty = 30 * rare.period * (100 + rare.mean_ns()) < 10e9;
    EXPECT_TRUE(verdict == right || (verdict == Verdict::inconclusive && !time_for_thirty))
        << verdict;
  }
}

TEST(RareCalls, APauseThatUsesUpTheTimeIsInconclusiveAndSaysWhy) {
  const PairedResult result = Machine().compare(steady, {100, 20'000, 20e9});
  EXPECT_EQ(result.verdict, Verdict::inconclusive);
  EXPECT_EQ(result.stop_reason, StopReason::time_limit);
  EXPECT_TRUE(result.means_disagree);
  EXPECT_TRUE(contains(to_string(result), "time ran out at 0.0% (95%: 0.0% to 0.0%), but "));
  EXPECT_TRUE(contains(to_string(result), "x slower on average"));
}

TEST(RareCalls, ACheaperTypicalCallDoesNotHideACostlierMean) {
  const PairedResult result = Machine().compare(steady, {80, 20'000, 20e6});
  EXPECT_EQ(result.verdict, Verdict::slower);
  EXPECT_TRUE(contains(to_string(result), "x slower on average, though -20.0% at the median"));
}

TEST(RareCalls, SidesThatBothHaveThemAreTheSameOnlyIfTheyCostTheSame) {
  EXPECT_EQ(Machine().compare(flushing, flushing).verdict, Verdict::same);
  EXPECT_EQ(Machine().compare(flushing, {100, 20'000, 20e6, 7000}).verdict, Verdict::same);
  for (const double pause_ns : {1e6, 20e6, 300e6}) {
    const Statement baseline{100, 15'000, pause_ns};
    EXPECT_NE(Machine().compare(baseline, {100, 10'000, pause_ns}).verdict, Verdict::same);
    EXPECT_NE(Machine().compare(baseline, {100, 15'000, 2 * pause_ns, 7000}).verdict,
              Verdict::same);
  }
}

TEST(RareCalls, SameRunTimeSetsHowRareACallIsSeen) {
  Machine usual;
  EXPECT_EQ(usual.compare(steady, steady).verdict, Verdict::same);
  EXPECT_NEAR(usual.clock.now_ns, 250e6, 1e6);
  Machine patient;
  patient.options.same_run_time = 1s;
  EXPECT_NE(patient.compare(steady, {100, 4e6, 100e6}).verdict, Verdict::same);
}

std::map<Verdict, int> verdicts_on(Scheduler scheduler, const Statement& candidate, int runs) {
  std::map<Verdict, int> counts;
  for (int seed = 0; seed < runs; ++seed) {
    Machine machine(scheduler, static_cast<std::uint64_t>(seed));
    machine.options.block_time = 200us;  // a tenth of the rounds to simulate
    ++counts[machine.compare(steady, candidate).verdict];
  }
  return counts;
}

TEST(RareCalls, IdenticalCodeStaysTheSameUnderInterruptions) {
  for (const Scheduler scheduler : {quiet, busy, Scheduler{500e6, 50e6, 0.01}}) {
    std::map<Verdict, int> counts = verdicts_on(scheduler, steady, 100);
    EXPECT_LE(counts[Verdict::slower] + counts[Verdict::faster], 1) << scheduler.pause_ns;
    EXPECT_GE(counts[Verdict::same], 95) << scheduler.pause_ns;
  }
}

TEST(RareCalls, InterruptionsHideNeitherThemNorTwoPercent) {
  for (const Scheduler scheduler : {quiet, busy}) {
    EXPECT_EQ(verdicts_on(scheduler, flushing, 30)[Verdict::slower], 30);
    EXPECT_EQ(verdicts_on(scheduler, {100, 50'000, 1.5e6}, 30)[Verdict::same], 0);
    EXPECT_EQ(verdicts_on(scheduler, {102}, 30)[Verdict::slower], 30);
  }
}

TEST(RareCalls, AMeasurementSaysThatItsMeanIsFarFromItsMedian) {
  Machine machine;
  const Measurement measurement = machine.timer(flushing).measure();
  EXPECT_NEAR(measurement.median() / 1ns, 100, 1e-6);
  EXPECT_NEAR(measurement.mean() / 1ns, 1100, 50);
  for (const Measurement& one : {measurement, machine.timer(flushing).adaptive_autorange(),
                                 machine.timer(flushing).blocked_autorange()}) {
    EXPECT_TRUE(one.has_warnings());
    EXPECT_TRUE(contains(to_string(one), " us, is far from the median.\n"));
  }
}

TEST(RareCalls, TheWarningStartsAtAFifthAndReachesTheTables) {
  EXPECT_FALSE(measured({1, 1, 1, 1, 1.9}).has_warnings());
  EXPECT_EQ(measured({1, 1, 1, 1, 2.1}).warnings(),
            std::vector<std::string>{"The mean, 1.22 s, is far from the median.\nSome calls are "
                                     "much slower than the rest, or the run was interrupted."});
  EXPECT_TRUE(contains(to_string(measured({0, 1, 1, 1, 1})), "much faster than the rest"));
  const Compare compare({measured({1, 1, 1, 1, 51}, {"", "a"}), around(2, {"", "b"})});
  for (const std::string& text : {to_table(compare), to_markdown(compare)}) {
    EXPECT_TRUE(contains(text, "far from their means: 1.00 has a mean of 11.0.\n"));
  }
}

TEST(RareCalls, MeasureOutlastsOneInterruptionButNotAPauseThatFillsTheTime) {
  FakeClock clock;
  int blocks = 0;
  const Measurement interrupted =
      clock.timer_of_blocks([&](double calls) { return calls * 100 + (++blocks == 50 ? 20e6 : 0); })
          .measure();
  EXPECT_GT(interrupted.quantile(1), 100 * interrupted.median());
  EXPECT_EQ(interrupted.stop_reason(), StopReason::converged);
  EXPECT_FALSE(interrupted.has_warnings());

  const Measurement stalled = Machine().timer({100, 50'000, 4e9}).measure();
  EXPECT_EQ(stalled.stop_reason(), StopReason::time_limit);
  EXPECT_TRUE(stalled.has_warnings());
}

}  // namespace
}  // namespace timer_test
