// The order statistics behind the stopping rules: their answers, and their cost.
#include "timer/stopping_rules.hpp"

#include <algorithm>

#include "timer/support.hpp"

namespace timer_test {
namespace {

using namespace recfn::timing;

TEST(MedianInterval, HasTheKnownRanks) {
  EXPECT_FALSE(median_interval_rank(14, 0.05));
  const std::vector<std::pair<std::size_t, std::size_t>> known{
      {15, 0}, {20, 2}, {50, 13}, {100, 34}, {1000, 449}};
  for (const auto& [size, rank] : known) EXPECT_EQ(median_interval_rank(size, 0.05), rank);
}

TEST(MedianInterval, HoldsTheTruthHoweverOftenItIsLookedAt) {
  int ever_missed = 0;
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    Random random(seed);
    MedianTracker<> tracker(0.05);
    bool missed = false;
    for (int i = 0; i < 500 && !missed; ++i) {
      const recfn::Interval<double> median = tracker.add(std::exp(random.bell()));
      missed = median.low > 1 || median.high < 1;
    }
    ever_missed += missed;
  }
  EXPECT_LE(ever_missed, 20);
}

TEST(RankTracker, AgreesWithSortingAfterEverySample) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Random random(seed);
    RankTracker<> tracker;
    MedianTracker<> medians(0.05);
    std::vector<double> sorted;
    for (int i = 0; i < 200; ++i) {
      const auto value = static_cast<double>(random.next() % (seed * seed + 1));  // many ties
      sorted.insert(std::upper_bound(sorted.begin(), sorted.end(), value), value);
      tracker.add(value);
      const double p = random.uniform();
      ASSERT_EQ(tracker.quantile(p), quantile_of_sorted(sorted, p));
      const recfn::Interval<double> tracked = medians.add(value);
      const recfn::Interval<double> direct = median_interval_of_sorted(sorted, 0.05);
      ASSERT_TRUE(tracked.estimate == direct.estimate && tracked.low == direct.low &&
                  tracked.high == direct.high);
    }
  }
}

TEST(Judge, NeedsTheWholeIntervalBeyondTheMarginEitherWay) {
  const auto both_ways = [](double low, double high) {
    return std::pair(judge({0, std::log(low), std::log(high)}, {}),
                     judge({0, -std::log(high), -std::log(low)}, {}));
  };
  EXPECT_EQ(both_ways(1.0051, 1.5), std::pair(Verdict::slower, Verdict::faster));
  EXPECT_EQ(both_ways(1.0049, 1.0099), std::pair(Verdict::same, Verdict::same));
  EXPECT_EQ(both_ways(1.0049, 1.0101), std::pair(Verdict::inconclusive, Verdict::inconclusive));
}

// Counts every comparison and copy made of it.
struct Counted {
  static inline double steps = 0;

  explicit Counted(double number) : value(number) {}
  Counted(const Counted& other) : value(other.value) { ++steps; }
  Counted& operator=(const Counted& other) {
    if (this != &other) value = other.value;
    ++steps;
    return *this;
  }
  operator double() const {
    ++steps;
    return value;
  }

  double value;
};

template <class Rule>
double steps_over_n_log_n(int count, const std::function<double(int)>& sample) {
  Rule rule(1e-9);
  Counted::steps = 0;
  for (int i = 0; i < count; ++i) rule.add(Counted(sample(i)));
  return Counted::steps / (count * std::log2(count));
}

TEST(StoppingRules, CostGrowsNoFasterThanNLogN) {
  Random random(1);
  const std::vector<std::function<double(int)>> orders{[](int i) { return i + 1; },
                                                       [](int i) { return 1e6 - i; },
                                                       [&](int) { return 1 + random.uniform(); }};
  for (const auto& sample : orders) {
    using Cost = double (*)(int, const std::function<double(int)>&);
    for (const Cost cost : std::initializer_list<Cost>{
             steps_over_n_log_n<SpreadRule<Counted>>, steps_over_n_log_n<PrecisionRule<Counted>>}) {
      // Linear work for each sample would make the larger run 21 times as costly by this measure.
      EXPECT_LT(cost(32'000, sample), 1.1 * cost(1000, sample));
    }
  }
}

}  // namespace
}  // namespace timer_test
