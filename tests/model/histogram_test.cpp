// The histogram's buckets, and its quantiles against those of the sorted values.
#include <gtest/gtest.h>
#include <recfn/histogram.hpp>

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

namespace {

using recfn::Histogram;
using std::chrono::nanoseconds;

std::vector<std::uint64_t> spread_values(unsigned seed) {
  std::mt19937_64 random(seed);
  std::vector<std::uint64_t> values(1000);
  for (std::uint64_t& value : values) value = 1000 + (random() >> (24 + random() % 32));
  return values;
}

void expect_quantiles(const Histogram& histogram, std::vector<std::uint64_t> values, double scale,
                      double tolerance) {
  std::sort(values.begin(), values.end());
  for (std::size_t rank = 1; rank <= values.size(); ++rank) {
    const double q = static_cast<double>(rank) / static_cast<double>(values.size());
    const double truth = static_cast<double>(values[rank - 1]) * scale;
    ASSERT_NEAR(static_cast<double>(histogram.quantile(q).count()), truth, truth * tolerance) << q;
  }
}

TEST(Histogram, BucketsCoverEveryValueOnce) {
  std::uint64_t next = 0;
  for (std::uint32_t bucket = 0; bucket < Histogram::bucket_count; ++bucket) {
    ASSERT_EQ(Histogram::lowest_in(bucket), next);
    ASSERT_EQ(Histogram::bucket_of(next), bucket);
    ASSERT_EQ(Histogram::bucket_of(Histogram::highest_in(bucket)), bucket);
    ASSERT_LE(Histogram::middle_of(bucket) - next, next / 256);
    next = Histogram::highest_in(bucket) + 1;
  }
  EXPECT_EQ(next, 0U);  // It wrapped, so the last bucket ends at the greatest value.
}

TEST(Histogram, QuantilesAreWithinHalfABucket) {
  for (unsigned seed = 0; seed < 5; ++seed) {
    Histogram histogram;
    for (const std::uint64_t value : spread_values(seed)) histogram.add(nanoseconds(value));
    expect_quantiles(histogram, spread_values(seed), 1, 0.004);
  }
}

TEST(Histogram, QuantilesHoldToOnePercentAfterRescalingFromTicks) {
  for (const double ns_per_tick : {0.2857, 0.3861, 1.0, 41.667}) {
    std::map<std::uint32_t, double> counts;
    for (const std::uint64_t ticks : spread_values(1)) ++counts[Histogram::bucket_of(ticks)];
    Histogram histogram;
    for (const auto& [bucket, count] : counts) {
      const double middle = static_cast<double>(Histogram::middle_of(bucket)) * ns_per_tick;
      histogram.add(nanoseconds(std::llround(middle)), count);
    }
    expect_quantiles(histogram, spread_values(1), ns_per_tick, 0.01);
  }
}

TEST(Histogram, MergingEqualsAddingEverythingToOne) {
  Histogram whole;
  Histogram halves[2];
  for (const unsigned half : {0U, 1U}) {
    for (const std::uint64_t value : spread_values(half)) {
      whole.add(nanoseconds(value));
      halves[half].add(nanoseconds(value));
    }
  }
  halves[0].merge(halves[1]);
  ASSERT_EQ(halves[0].buckets().size(), whole.buckets().size());
  for (std::size_t i = 0; i < whole.buckets().size(); ++i) {
    EXPECT_EQ(halves[0].buckets()[i].index, whole.buckets()[i].index);
    EXPECT_EQ(halves[0].buckets()[i].count, whole.buckets()[i].count);
  }
  whole.merge(whole);
  EXPECT_EQ(whole.count(), 4000);
}

TEST(Histogram, WeightsMoveQuantiles) {
  Histogram histogram;
  histogram.add(nanoseconds(10), 99);
  histogram.add(nanoseconds(200));
  EXPECT_EQ(histogram.quantile(0.99).count(), 10);
  EXPECT_EQ(histogram.quantile(0.991).count(), 200);
}

TEST(Histogram, BadWeightsAddNothingAndNegativeValuesCountAsZero) {
  Histogram histogram;
  for (const double weight : {0.0, -1.0, std::nan(""), HUGE_VAL}) {
    histogram.add(nanoseconds(5), weight);
  }
  EXPECT_EQ(histogram.count(), 0);
  EXPECT_EQ(histogram.quantile(0.5).count(), 0);
  histogram.add(nanoseconds(-5));
  EXPECT_EQ(histogram.buckets().at(0).index, 0U);
}

TEST(Histogram, RejectsAQuantileOutsideZeroToOne) {
  for (const double q : {-0.1, 99.0, std::nan("")}) {
    EXPECT_THROW(Histogram().quantile(q), std::invalid_argument);
  }
}

}  // namespace
