// The paired comparison: its error rates on simulated machines, its hooks, and its sentence.
#include <algorithm>
#include <sstream>
#include <thread>

#include "timer/support.hpp"

namespace timer_test {
namespace {

using recfn::compare_paired;
using recfn::PairedOptions;
using recfn::PairedResult;

PairedOptions seeded(std::uint64_t seed = 1) {
  PairedOptions options;
  options.seed = seed;
  options.min_run_time = options.same_run_time = 0s;
  return options;
}

// Its speed drifts, bursts of other work slow it, and a side runs cold after the other one, as does
// the first block of every four.
class NoisyMachine {
 public:
  explicit NoisyMachine(std::uint64_t seed) : random_(seed), phase_(6.28 * random_.uniform()) {
    clock.read_ns = 25;
  }

  Timer timer(double call_ns) {
    const int side = ++sides_;
    return clock
        .timer_of_blocks(
            [this, call_ns, side](double calls) { return calls * call_ns * slowdown(side); })
        .on_block([this](std::int64_t, Seconds) { ++blocks_; });
  }

  FakeClock clock;

 private:
  double slowdown(int side) {
    if (burst_left_ == 0 && random_.uniform() < 0.02) burst_left_ = 1 + random_.next() % 20;
    double factor = 1 + 0.2 * std::sin(phase_ + clock.now_ns / 3e6);
    if (burst_left_ > 0) {
      --burst_left_;
      factor *= 1.3 + random_.uniform();
    }
    if (std::exchange(last_side_, side) != side) factor *= 1.02;
    if (blocks_ % 4 == 0) factor *= 1.03;
    return factor * std::exp(0.02 * random_.bell());
  }

  Random random_;
  double phase_;
  std::uint64_t burst_left_ = 0;
  int sides_ = 0;
  int last_side_ = 0;
  int blocks_ = 0;
};

struct Tally {
  int faster = 0;
  int slower = 0;
  int same = 0;
  int covered = 0;
};

Tally simulate(double true_ratio) {
  Tally tally;
  for (std::uint64_t seed = 0; seed < 1000; ++seed) {
    NoisyMachine machine(seed);
    const Timer baseline = machine.timer(1000);
    const PairedResult result =
        compare_paired(baseline, machine.timer(1000 * true_ratio), seeded(seed));
    tally.faster += result.verdict == Verdict::faster;
    tally.slower += result.verdict == Verdict::slower;
    tally.same += result.verdict == Verdict::same;
    tally.covered += result.ratio.low <= true_ratio && true_ratio <= result.ratio.high;
  }
  std::cout << "ratio " << true_ratio << ": faster " << tally.faster << ", slower " << tally.slower
            << ", same " << tally.same << ", covered " << tally.covered << '\n';
  return tally;
}

TEST(Paired, IdenticalCodeHasNoWinnerOnANoisyMachine) {
  const Tally tally = simulate(1);
  EXPECT_LE(tally.faster + tally.slower, 10);
  EXPECT_GE(tally.same, 990);
  EXPECT_GE(tally.covered, 950);
}

TEST(Paired, FindsTwoPercentEitherWayOnANoisyMachine) {
  const Tally slow = simulate(1.02);
  EXPECT_GE(slow.slower, 990);
  EXPECT_GE(slow.covered, 950);
  const Tally fast = simulate(1 / 1.02);
  EXPECT_GE(fast.faster, 990);
  EXPECT_GE(fast.covered, 950);
}

TEST(Paired, TheSimulatedMachineFoolsOneRunAfterTheOther) {
  int fooled = 0;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    NoisyMachine machine(seed);
    const Seconds first = machine.timer(1000).blocked_autorange({5ms}).median();
    fooled += std::abs(machine.timer(1000).blocked_autorange({5ms}).median() / first - 1) > 0.02;
  }
  EXPECT_GE(fooled, 50);
}

TEST(Paired, SwappingTheSidesGivesTheReciprocal) {
  for (const double ratio : {1.0, 1.05, 3.0, 500.0}) {
    FakeClock clock;
    const auto heating = [&](double call_ns) {
      return clock.timer_of_blocks(
          [&, call_ns](double calls) { return calls * call_ns * (1 + clock.now_ns / 1e9); });
    };
    const Timer a = heating(1000);
    const Timer b = heating(1000 * ratio);
    const PairedResult forward = compare_paired(a, b, seeded());
    const PairedResult backward = compare_paired(b, a, seeded());
    EXPECT_NEAR(forward.ratio.estimate / ratio, 1, 1e-3);
    EXPECT_NEAR(forward.ratio.estimate * backward.ratio.estimate, 1, 1e-3);
    EXPECT_NEAR(forward.ratio.low * backward.ratio.high, 1, 1e-3);
    EXPECT_EQ(forward.verdict, ratio == 1 ? Verdict::same : Verdict::slower);
    EXPECT_EQ(backward.verdict, ratio == 1 ? Verdict::same : Verdict::faster);
  }
}

TEST(Paired, GivesTheDifferenceForOneCallAndBothMeasurements) {
  FakeClock clock;
  const PairedResult result =
      compare_paired(clock.timer(100).label("a"), clock.timer(130), seeded());
  EXPECT_EQ(result.rounds, 15U);
  EXPECT_EQ(result.stop_reason, StopReason::converged);
  EXPECT_NEAR(result.difference.low / 1ns, 30, 1e-6);
  EXPECT_NEAR(result.difference.high / 1ns, 30, 1e-6);
  EXPECT_NEAR(result.mean_ratio, 1.3, 1e-9);
  EXPECT_EQ(result.baseline.task().label, "a");
  EXPECT_EQ(result.baseline.size(), 30U);
  EXPECT_EQ(result.baseline.number_per_run(), result.candidate.number_per_run());
  EXPECT_NEAR(result.baseline.block_times()[0] / 1us, 20, 1);
}

TEST(Paired, TheDifferenceHasTheConfidenceOfTheRatio) {
  FakeClock clock;
  Random random(1);
  const Timer noisy =
      clock.timer_of_blocks([&](double calls) { return calls * (1100 + 10 * random.bell()); });
  PairedOptions options = seeded();
  options.confidence = 0.999;
  const PairedResult result = compare_paired(clock.timer(1000), noisy, options);
  EXPECT_NEAR(result.difference.low / 1ns, 1000 * (result.ratio.low - 1), 0.3);
  EXPECT_NEAR(result.difference.high / 1ns, 1000 * (result.ratio.high - 1), 0.3);
}

TEST(Paired, RoundsAreAbbaOrBaabAndSlowStatementsGetPlainPairs) {
  const auto order_for = [](double call_ns, std::uint64_t seed) {
    FakeClock clock;
    std::string order;
    const auto side = [&](char name) {
      return clock.timer(call_ns).on_block(
          [&order, name](std::int64_t, Seconds) { order += name; });
    };
    EXPECT_EQ(compare_paired(side('A'), side('B'), seeded(seed)).verdict, Verdict::same);
    return order;
  };
  const std::string quick = order_for(1e3, 1);
  ASSERT_EQ(quick.size(), 60U);
  for (std::size_t i = 0; i < quick.size(); i += 4) {
    EXPECT_TRUE(quick.substr(i, 4) == "ABBA" || quick.substr(i, 4) == "BAAB") << quick;
  }
  EXPECT_EQ(quick, order_for(1e3, 1));
  EXPECT_NE(quick, order_for(1e3, 2));

  const std::string slow = order_for(0.25e9, 1);
  ASSERT_EQ(slow.size(), 30U);
  for (std::size_t i = 0; i < slow.size(); i += 2) EXPECT_NE(slow[i], slow[i + 1]) << slow;
}

TEST(Paired, MarginsAndMinRunTimeAreOptions) {
  FakeClock clock;
  PairedOptions options = seeded();
  options.margin = options.same_margin = 0.05;
  options.min_run_time = 100ms;
  const PairedResult result = compare_paired(clock.timer(1000), clock.timer(1030), options);
  EXPECT_EQ(result.verdict, Verdict::same);
  EXPECT_NEAR(clock.now_ns, 100e6, 1e6);
}

TEST(Paired, IsInconclusiveAtTheTimeLimit) {
  FakeClock clock;
  Random random(3);
  const Timer wild =
      clock.timer_of_blocks([&](double calls) { return calls * 1e3 * std::exp(random.bell()); });
  PairedOptions options = seeded();
  options.max_run_time = 50ms;
  const PairedResult result = compare_paired(wild, wild, options);
  EXPECT_EQ(result.verdict, Verdict::inconclusive);
  EXPECT_EQ(result.stop_reason, StopReason::time_limit);
  EXPECT_NEAR(clock.now_ns, 50e6, 2e6);
  EXPECT_TRUE(contains(to_string(result), "B against A is inconclusive: time ran out at "));
}

TEST(Paired, SixSecondCallsGetOneRoundAndNoInterval) {
  FakeClock clock;
  const PairedResult result = compare_paired(clock.timer(6e9), clock.timer(9e9), seeded());
  EXPECT_EQ(clock.calls, 4);
  EXPECT_EQ(result.ratio.low, 0);
  EXPECT_EQ(result.ratio.high, HUGE_VAL);
  EXPECT_EQ(to_string(result),
            "B against A is inconclusive: time ran out at +50.0% (1 round, too few for an "
            "interval; raise max_run_time)");
}

TEST(Paired, CostlyHooksCountTowardTheLimitOnTheRealClock) {
  Timer timer([] {});
  timer.setup([] { std::this_thread::sleep_for(1ms); });
  PairedOptions options = seeded();
  options.max_run_time = 40ms;
  EXPECT_EQ(compare_paired(timer, timer, options).stop_reason, StopReason::time_limit);
}

TEST(Paired, AFrozenClockIsNotMistakenForSame) {
  FakeClock clock;
  const PairedResult result = compare_paired(clock.timer(0), clock.timer(0), seeded());
  EXPECT_EQ(result.verdict, Verdict::inconclusive);
  EXPECT_EQ(to_string(result), "B against A is inconclusive: the clock did not see the calls");
}

TEST(Paired, ACoarseClockGetsBlocksOfManyTicks) {
  FakeClock clock;
  const auto ticks = [&] {
    return std::chrono::nanoseconds(std::llround(clock.now_ns) / 50'000 * 50'000);
  };
  const PairedResult result =
      compare_paired(clock.timer(100).clock(ticks), clock.timer(103).clock(ticks), seeded());
  EXPECT_EQ(result.verdict, Verdict::slower);
  EXPECT_NEAR(result.ratio.estimate, 1.03, 0.005);
}

TEST(Paired, SeveralCandidatesShareTheErrorRate) {
  int all_covered = 0;
  const std::vector<double> ratios{0.9, 1, 1, 1.02, 1.5};
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    NoisyMachine machine(seed);
    std::vector<Timer> candidates;
    candidates.reserve(ratios.size());
    for (const double ratio : ratios) candidates.push_back(machine.timer(1000 * ratio));
    const auto results = compare_paired(machine.timer(1000), candidates, seeded(seed));
    ASSERT_EQ(results.size(), ratios.size());
    EXPECT_EQ(results.front().verdict, Verdict::faster);
    EXPECT_EQ(results.back().verdict, Verdict::slower);
    EXPECT_GE(results.back().rounds, 19U);
    all_covered += std::equal(results.begin(), results.end(), ratios.begin(),
                              [](const PairedResult& result, double ratio) {
                                return result.ratio.low <= ratio && ratio <= result.ratio.high;
                              });
  }
  EXPECT_GE(all_covered, 190);
}

TEST(Paired, SwitchesStateAndThreadsOutsideTheTimedBlocks) {
  FakeClock clock;
  bool observing = false;
  double pending_ns = 0;
  int pool = 8;
  const auto switch_to = [&](bool on) {
    EXPECT_NE(std::exchange(observing, on), on);
    clock.now_ns += 1e6;
    pending_ns = 5000;  // the next call pays for the switch too
  };
  Timer off = clock.timer_of_blocks([&](double calls) {
    EXPECT_EQ(pool, observing ? 2 : 1);
    return calls * (observing ? 110 : 100) + std::exchange(pending_ns, 0);
  });
  off.threads_hook([&](int threads) { return std::exchange(pool, threads); });
  Timer on = off;
  on.threads(2).on_enter([&] { switch_to(true); }).on_leave([&] { switch_to(false); });

  const PairedResult result = compare_paired(off, on, seeded());
  EXPECT_NEAR(result.ratio.low, 1.1, 1e-9);
  EXPECT_NEAR(result.ratio.high, 1.1, 1e-9);
  EXPECT_FALSE(observing);
  EXPECT_EQ(pool, 8);

  on.on_block([](std::int64_t, Seconds) { throw std::runtime_error("interrupted"); });
  EXPECT_THROW(compare_paired(off, on, seeded()), std::runtime_error);
  EXPECT_FALSE(observing);
  EXPECT_EQ(pool, 8);
}

TEST(Paired, SaysItInOneSentence) {
  const auto sentence = [](Verdict verdict, recfn::Interval<double> ratio, const TaskSpec& a = {},
                           const TaskSpec& b = {}) {
    std::ostringstream out;
    out << PairedResult{
        verdict,      ratio,       {}, ratio.estimate, 0, 0.95, 20, StopReason::converged,
        around(1, a), around(1, b)};
    return out.str();
  };
  EXPECT_EQ(sentence(Verdict::slower, {1.021, 1.018, 1.024}),
            "B is 2.1% slower (95%: 1.8% to 2.4%)");
  EXPECT_EQ(sentence(Verdict::faster, {0.9, 0.88, 0.91}), "B is 10.0% faster (95%: 9.0% to 12.0%)");
  EXPECT_EQ(sentence(Verdict::same, {1, 0.998, 1.003}), "B is the same as A (95%: -0.2% to +0.3%)");
  EXPECT_EQ(
      sentence(Verdict::faster, {0.25, 0.2, 0.4}, {"sum", "", "scalar"}, {"sum", "", "simd\n"}),
      "simd\\n is 4.00x faster than scalar (95%: 2.50x to 5.00x)");
}

TEST(Paired, TheSentenceShowsASlowdownThatTheMedianUnderstates) {
  FakeClock clock;
  int blocks = 0;
  const Timer stalls = clock.timer_of_blocks(
      [&](double calls) { return calls * (++blocks % 20 == 0 ? 5100 : 1100); });
  PairedOptions options = seeded();
  options.min_run_time = 50ms;
  const PairedResult result = compare_paired(clock.timer(1000), stalls, options);
  EXPECT_NEAR(result.mean_ratio, 1.3, 0.02);
  EXPECT_FALSE(result.means_disagree);
  EXPECT_TRUE(contains(to_string(result), "B is 10.0% slower (95%: 10.0% to 10.0%), but "));
  EXPECT_TRUE(contains(to_string(result), "% slower on average"));
}

TEST(Paired, OneInterruptionOfEitherSideStaysOutOfTheSentence) {
  for (const double pause_ns : {1e6, 1e8, 5e9}) {
    FakeClock clock;
    int blocks = 0;
    const Timer steady = clock.timer(1000);
    const Timer interrupted = clock.timer_of_blocks(
        [&](double calls) { return calls * 1000 + (++blocks == 30 ? pause_ns : 0); });
    for (const bool swap : {false, true}) {
      blocks = 0;
      const PairedResult result =
          compare_paired(swap ? interrupted : steady, swap ? steady : interrupted, seeded());
      const Measurement& paused = swap ? result.baseline : result.candidate;
      EXPECT_GT(paused.quantile(1) * paused.number_per_run() / 1ns, pause_ns);
      EXPECT_EQ(to_string(result), "B is the same as A (95%: 0.0% to 0.0%)");
    }
  }
}

TEST(Paired, RefusesNonsenseByName) {
  FakeClock clock;
  const Timer timer = clock.timer(1);
  const auto refusal = [&](auto field, auto value) {
    PairedOptions options;
    options.*field = value;
    return error_of([&] { compare_paired(timer, timer, options); });
  };
  EXPECT_TRUE(contains(refusal(&PairedOptions::margin, -0.1), " margin must"));
  EXPECT_TRUE(contains(refusal(&PairedOptions::same_margin, NAN), "same_margin"));
  EXPECT_TRUE(contains(refusal(&PairedOptions::confidence, 95),
                       "confidence must be above 0 and below 1, not 95"));
  EXPECT_TRUE(contains(refusal(&PairedOptions::min_run_time, -1s), "min_run_time"));
  EXPECT_TRUE(contains(refusal(&PairedOptions::max_run_time, 0s), "max_run_time"));
  EXPECT_TRUE(contains(refusal(&PairedOptions::same_run_time, -1s), "same_run_time"));
  EXPECT_TRUE(contains(refusal(&PairedOptions::block_time, 0s), "block_time"));
  EXPECT_TRUE(
      contains(error_of([&] { compare_paired(timer, std::vector<Timer>{}); }), "candidates"));
  EXPECT_EQ(clock.calls, 0);
}

}  // namespace
}  // namespace timer_test
