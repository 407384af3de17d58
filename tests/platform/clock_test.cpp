#include "platform/clock.hpp"

#include <gtest/gtest.h>

#include <random>

namespace {

using namespace std::chrono_literals;
using recfn::platform::counter_is_trusted;
using recfn::platform::TickScale;

TEST(TickScale, TakesThePeriodFromItsTwoPoints) {
  const TickScale scale({1000, 5s}, {1000 + 2'000'000'000, 6s}, 0.499);
  EXPECT_DOUBLE_EQ(scale.period(), 0.5);
  EXPECT_EQ(scale.since_origin(1000 + 2'000'000), 1ms);
  EXPECT_EQ(scale.duration(), 1s);
}

TEST(TickScale, KeepsTheKnownPeriodWhenTheCounterJumpedStalledOrWasReset) {
  for (const std::uint64_t last : {1ULL << 50, 1000ULL, 3ULL}) {
    const TickScale scale({1000, 5s}, {last, 6s}, 0.5);
    EXPECT_EQ(scale.since_origin(3000), 1us);
    EXPECT_EQ(scale.since_origin(1ULL << 49), 1s);
    EXPECT_EQ(scale.since_origin(2), 0s);
  }
}

TEST(TickScale, KeepsAnyReadingsInOrderAndInRange) {
  std::mt19937_64 random(1);
  const auto ticks = [&] { return random() >> (1 + random() % 63); };
  for (int i = 0; i < 10'000; ++i) {
    const TickScale scale({ticks(), 1s}, {ticks(), 1s + std::chrono::nanoseconds(ticks() / 4)},
                          0.4);
    const auto [early, late] = std::minmax({ticks(), ticks()});
    ASSERT_GE(scale.since_origin(early), 0s);
    ASSERT_LE(scale.since_origin(early), scale.since_origin(late));
    ASSERT_LE(scale.since_origin(late), scale.duration());
  }
}

TEST(Counter, IsTrustedOnlyIfTheKernelHasNotRejectedIt) {
  EXPECT_TRUE(counter_is_trusted("tsc", false, "tsc", "tsc hpet "));
  EXPECT_TRUE(counter_is_trusted("tsc", true, "kvm-clock", "kvm-clock tsc acpi_pm "));
  EXPECT_TRUE(counter_is_trusted("tsc", true, "", ""));
  EXPECT_FALSE(counter_is_trusted("tsc", true, "hpet", "hpet acpi_pm "));
  EXPECT_FALSE(counter_is_trusted("tsc", true, "hyperv_tsc_page", "hyperv_tsc_page"));
  EXPECT_FALSE(counter_is_trusted("tsc", false, "kvm-clock", "kvm-clock tsc "));
  EXPECT_FALSE(counter_is_trusted("tsc", false, "", ""));
}

}  // namespace
