// When enough samples have been taken. The rules know nothing of clocks, and each sample costs them
// O(log n). `Value` is double except in the test that counts their comparisons.
#pragma once

#include <cmath>

#include <recfn/timer/paired.hpp>

#include "timer/order_statistics.hpp"

RECFN_NAMESPACE_BEGIN
namespace timing {

/// Satisfied by four samples or more whose IQR / median is under the threshold.
template <class Value = double>
class SpreadRule {
 public:
  explicit SpreadRule(double threshold) : threshold_(threshold) {}

  bool add(Value time) {
    p25_.add(time);
    median_.add(time);
    p75_.add(time);
    return median_.size() >= 4 &&
           (p75_.quantile(0.75) - p25_.quantile(0.25)) / median_.quantile(0.5) < threshold_;
  }

 private:
  double threshold_;
  RankTracker<Value> p25_, median_, p75_;
};

/// Satisfied when both ends of the median's interval are within `precision` of it. A mean that is
/// far from the median must also rest on enough samples not to be an interruption or two.
template <class Value = double>
class PrecisionRule {
 public:
  explicit PrecisionRule(double precision) : precision_(precision) {}

  bool add(Value time) {
    const Interval<double> median = tracker_.add(time);
    const double reach = precision_ * median.estimate;
    const double value = time;
    ++count_;
    sum_ += value;
    squares_ += value * value;
    return median.estimate - median.low <= reach && median.high - median.estimate <= reach &&
           mean_is_settled(median.estimate);
  }

 private:
  bool mean_is_settled(double median) const {
    if (!mean_is_far(sum_ / count_, median)) return true;
    // For k samples that are equally far from the median, excess^2 / excess_squares is k.
    constexpr double enough_samples = 10;
    const double excess = sum_ - count_ * median;
    const double excess_squares = squares_ - 2 * median * sum_ + count_ * median * median;
    return excess * excess >= enough_samples * excess_squares;
  }

  double precision_;
  double count_ = 0;
  double sum_ = 0;
  double squares_ = 0;
  MedianTracker<Value> tracker_{default_alpha};
};

/// The margins apply to logarithms, so that swapping the sides mirrors the verdict.
inline Verdict judge(const Interval<double>& log_ratio, const PairedOptions& options) {
  const double margin = std::log1p(options.margin);
  const double same_margin = std::log1p(options.same_margin);
  if (log_ratio.low > margin) return Verdict::slower;
  if (log_ratio.high < -margin) return Verdict::faster;
  if (log_ratio.low > -same_margin && log_ratio.high < same_margin) return Verdict::same;
  return Verdict::inconclusive;
}

}  // namespace timing
RECFN_NAMESPACE_END
