// What the time limit does to steps and to a suite. No test here waits for a clock.
#include <gtest/gtest.h>

#include "compare/suite.hpp"

namespace recfn::comparing {
namespace {

platform::Deadline at_second(int second) {
  return platform::Deadline(std::chrono::seconds(second));
}

TimeLimits limits_of_40_seconds() {
  Settings settings;
  settings.time_limit = Seconds(40);
  return TimeLimits(settings, at_second(0));
}

TEST(TimeLimit, AnEarlyHangLeavesHalfOfIt) {
  const TimeLimits limits = limits_of_40_seconds();
  EXPECT_EQ(limits.for_step(at_second(1)), at_second(21));
  EXPECT_EQ(limits.for_step(at_second(30)), at_second(40));
  EXPECT_THROW(limits.fail_late_step("NEW", at_second(1), Seconds(0)), SideFailed);
}

TEST(TimeLimit, AStepThatItCutsShortHasHungIfEarlierOnesWereFarShorter) {
  const TimeLimits limits = limits_of_40_seconds();
  EXPECT_THROW(limits.fail_late_step("NEW", at_second(30), Seconds(0.1)), SideFailed);
  EXPECT_THROW(limits.fail_late_step("NEW", at_second(30), Seconds(5)), TimeIsUp);
  EXPECT_THROW(limits.fail_late_step("NEW", at_second(30), Seconds(0)), TimeIsUp);
  EXPECT_THROW(
      limits.fail_late_step("NEW", at_second(40) - std::chrono::milliseconds(500), Seconds(0.001)),
      TimeIsUp);
}

TEST(TimeLimit, ItKeepsTheVerdictsSoFar) {
  Settings settings;
  settings.max_time = Seconds(1e6);
  bool one_is_finished = false;
  Context context{settings,
                  {[](const std::string&) {}, [&](const Result&) { one_is_finished = true; }}};
  double time = 2;
  const auto never_settles = [&](LayoutPair) {
    if (one_is_finished) throw TimeIsUp();
    time = 1 / time;
    return Sample{1, time, std::log(time)};
  };
  const std::vector<Case> cases{{"open", ClockKind::cpu, Method::side_by_side, never_settles},
                                {"steady", ClockKind::cpu, Method::side_by_side, [](LayoutPair) {
                                   return Sample{1, 1, 0};
                                 }}};
  EXPECT_THROW(run_cases(cases, context), TimeIsUp);
  ASSERT_EQ(context.report.results.size(), 2U);
  EXPECT_EQ(context.report.results[0].finding.verdict, Verdict::inconclusive);
  EXPECT_EQ(context.report.results[1].finding.verdict, Verdict::same);
}

}  // namespace
}  // namespace recfn::comparing
