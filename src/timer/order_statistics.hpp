// Quantiles and the median's interval, of sorted samples or of samples that keep arriving.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <optional>
#include <queue>
#include <vector>

#include <recfn/timer/measurement.hpp>

RECFN_NAMESPACE_BEGIN
namespace timing {

inline constexpr double default_alpha = 0.05;

/// Whether the median misstates what many calls cost together.
inline bool mean_is_far(double mean, double median) {
  constexpr double far_factor = 1.2;
  return mean > far_factor * median || median > far_factor * mean;
}

/// Quantile `p` of `size` samples lies `fraction` of the way from sorted[rank] to the next.
struct QuantilePosition {
  QuantilePosition(double p, std::size_t size)
      : rank(static_cast<std::size_t>(p * static_cast<double>(size - 1))),
        fraction(p * static_cast<double>(size - 1) - static_cast<double>(rank)) {}

  double between(double below, double above) const { return below + (above - below) * fraction; }

  std::size_t rank;
  double fraction;
};

inline double quantile_of_sorted(const std::vector<double>& sorted, double p) {
  const QuantilePosition at(p, sorted.size());
  return at.between(sorted[at.rank], sorted[std::min(at.rank + 1, sorted.size() - 1)]);
}

/// A normal-mixture boundary for a fair walk of unit steps: the walk ever strays this far with
/// probability `alpha` at most, so it may be checked after every step.
inline double walk_bound(std::size_t steps, double alpha) {
  constexpr double mixture_variance = 16;
  const double spread = static_cast<double>(steps) + mixture_variance;
  return std::sqrt(spread * std::log(spread / (mixture_variance * alpha * alpha)));
}

/// The c for which sorted[c] to sorted[size - 1 - c] holds the true median, if there is one yet. It
/// follows from the walk of the samples' signs about the median.
inline std::optional<std::size_t> median_interval_rank(std::size_t size, double alpha) {
  const auto n = static_cast<double>(size);
  const double bound = walk_bound(size, alpha);
  if (n < bound) return std::nullopt;
  return static_cast<std::size_t>((n - bound) / 2);
}

/// The interval is -infinity to infinity while there are too few samples.
inline Interval<double> median_interval_of_sorted(const std::vector<double>& sorted, double alpha) {
  const double median = quantile_of_sorted(sorted, 0.5);
  const std::optional<std::size_t> rank = median_interval_rank(sorted.size(), alpha);
  if (!rank) return {median, -HUGE_VAL, HUGE_VAL};
  return {median, sorted[*rank], sorted[sorted.size() - 1 - *rank]};
}

/// Follows one order statistic of a growing sample, with a heap on each side of it. A sample costs
/// O(log n), and so does each step by which the rank asked for has moved.
template <class Value = double>
class RankTracker {
 public:
  void add(Value value) {
    if (!lower_.empty() && value < lower_.top()) {
      lower_.push(value);
    } else {
      upper_.push(value);
    }
  }

  std::size_t size() const { return lower_.size() + upper_.size(); }

  /// sorted[rank]
  Value at(std::size_t rank) {
    while (lower_.size() > rank + 1) move_top(lower_, upper_);
    while (lower_.size() < rank + 1) move_top(upper_, lower_);
    return lower_.top();
  }

  double quantile(double p) {
    const QuantilePosition position(p, size());
    const Value below = at(position.rank);
    return position.between(below, upper_.empty() ? below : upper_.top());
  }

 private:
  template <class From, class To>
  static void move_top(From& from, To& to) {
    to.push(from.top());
    from.pop();
  }

  std::priority_queue<Value> lower_;
  std::priority_queue<Value, std::vector<Value>, std::greater<>> upper_;
};

/// median_interval_of_sorted, for a growing sample.
template <class Value = double>
class MedianTracker {
 public:
  explicit MedianTracker(double alpha) : alpha_(alpha) {}

  Interval<double> add(Value value) {
    low_.add(value);
    middle_.add(value);
    high_.add(value);
    const double median = middle_.quantile(0.5);
    const std::optional<std::size_t> rank = median_interval_rank(middle_.size(), alpha_);
    if (!rank) return {median, -HUGE_VAL, HUGE_VAL};
    return {median, low_.at(*rank), high_.at(high_.size() - 1 - *rank)};
  }

 private:
  double alpha_;
  RankTracker<Value> low_, middle_, high_;
};

}  // namespace timing
RECFN_NAMESPACE_END
