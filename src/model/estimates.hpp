// How far off an estimate from sampled calls may be: the same for a trace and for Statistics.
#pragma once

#include <recfn/summary.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "model/checked.hpp"

RECFN_NAMESPACE_BEGIN
namespace model {

/// The Horvitz-Thompson variance of a row's sum. The calls of one sampled tree were drawn together,
/// and so count as one sample.
class VarianceTerms {
 public:
  static constexpr std::uint64_t drawn_alone = 0;

  /// What one more call adds to the variance. `tree` differs from the call before unless both were
  /// drawn together.
  double next(double time, double weight, std::uint64_t tree) noexcept {
    const double before = tree != drawn_alone && tree == tree_ ? time_in_tree_ : 0;
    tree_ = tree;
    time_in_tree_ = before + time;
    return std::max(weight * (weight - 1), 0.0) * time * (2 * before + time);
  }

 private:
  std::uint64_t tree_ = drawn_alone;
  double time_in_tree_ = 0;
};

/// Sets `error`, once `muted`, `sum` and `total` are set. `variance` is in square nanoseconds, and
/// `excess` is by how much the total overshoots the measured scopes around the row's calls, or the
/// time that all threads had.
inline void settle_estimate(ScopeStats& row, double variance, double excess) noexcept {
  if (!row.estimated) return;
  const auto sum = static_cast<double>(row.sum.count());
  row.total = rounded_time(static_cast<double>(row.total.count()) - excess);
  const double deviation = std::sqrt(std::max(variance, 0.0));
  // More than chance explains is recursion, under which the sum rightly exceeds the time around it.
  if (excess > 0 && excess <= std::max(3 * deviation, row.muted ? 0.75 * sum : 0))
    row.sum = row.total;
  row.error = sum > 0 ? std::max(2 * deviation, excess) / sum : 0;
  // The brief looks at a muted site are no random sample of its calls. And if no call was sampled
  // while others may have been skipped, nothing tells how many those were.
  if (row.muted || (sum > 0 && variance <= 0)) row.error = std::max(row.error, 1.0);
}

}  // namespace model
RECFN_NAMESPACE_END
