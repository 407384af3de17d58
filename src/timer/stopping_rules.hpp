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

/// Satisfied when both ends of the median's interval are within `precision` of it.
template <class Value = double>
class PrecisionRule {
 public:
  explicit PrecisionRule(double precision) : precision_(precision) {}

  bool add(Value time) {
    const Interval<double> median = tracker_.add(time);
    const double reach = precision_ * median.estimate;
    return median.estimate - median.low <= reach && median.high - median.estimate <= reach;
  }

 private:
  double precision_;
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
