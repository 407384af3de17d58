// The ratio of two means, its error, and what it has to say about a verdict.
#include "timer/paired_means.hpp"

#include <algorithm>
#include <cmath>

#include "timer/order_statistics.hpp"

RECFN_NAMESPACE_BEGIN
namespace timing {
namespace {

constexpr double steady_ratio_error = 0.05;

// Two sides with slow calls of their own look like a noisy machine, so noise explains only so much.
constexpr double largest_gap_from_noise = 0.10;
constexpr double deviations_from_noise = 3;

// A pause that goes on recurring would rarely show only in this first share of a run.
constexpr double early_share = 0.05;

}  // namespace

void PairedMeans::add(Round round) {
  rounds_.push_back(round);
  baseline_sum_ += round.baseline;
  candidate_sum_ += round.candidate;
  baseline_squares_ += round.baseline * round.baseline;
  candidate_squares_ += round.candidate * round.candidate;
  products_ += round.baseline * round.candidate;
}

// The sum of (candidate - slope * baseline)^2, which rounding could take below 0.
double PairedMeans::squared_residuals(double slope) const {
  return std::max(candidate_squares_ - 2 * slope * products_ + slope * slope * baseline_squares_,
                  0.0);
}

double PairedMeans::ratio_error() const {
  const auto count = static_cast<double>(rounds_.size());
  if (count < 2) return HUGE_VAL;
  return std::sqrt(squared_residuals(ratio()) * count / (count - 1)) / baseline_sum_;
}

// How far the log ratio is above, or below, the range that the verdict allows it.
double PairedMeans::distance_to(Verdict verdict, double same_margin) const {
  const double log_ratio = std::log(ratio());
  if (verdict == Verdict::slower) return std::min(log_ratio, 0.0);
  if (verdict == Verdict::faster) return std::max(log_ratio, 0.0);
  const double reach = std::log1p(same_margin);
  return log_ratio - std::clamp(log_ratio, -reach, reach);
}

bool PairedMeans::agree_with(Verdict verdict, double same_margin) const {
  return distance_to(verdict, same_margin) == 0;
}

bool PairedMeans::are_steady() const { return ratio_error() <= steady_ratio_error * ratio(); }

// The residuals walk like the signs behind the median's interval, in steps of their own size.
Verdict PairedMeans::own_verdict(double margin, double alpha) const {
  const auto count = static_cast<double>(rounds_.size());
  const double bound = walk_bound(rounds_.size(), alpha);
  const auto steps_above = [&](double slope) {
    return (candidate_sum_ - slope * baseline_sum_) / std::sqrt(squared_residuals(slope) / count);
  };
  if (steps_above(1 + margin) > bound) return Verdict::slower;
  if (steps_above(1 / (1 + margin)) < -bound) return Verdict::faster;
  return Verdict::inconclusive;
}

// The ends are the slopes at which that walk meets its bound, which are a quadratic's roots.
Interval<double> PairedMeans::log_ratio_interval(double alpha) const {
  const double bound = walk_bound(rounds_.size(), alpha);
  const double scale = bound * bound / static_cast<double>(rounds_.size());
  const double a = baseline_sum_ * baseline_sum_ - scale * baseline_squares_;
  const double b = baseline_sum_ * candidate_sum_ - scale * products_;
  const double c = candidate_sum_ * candidate_sum_ - scale * candidate_squares_;
  const double sum = b + std::sqrt(std::max(b * b - a * c, 0.0));
  return {std::log(ratio()), c > 0 && sum > 0 ? std::log(c / sum) : -HUGE_VAL,
          a > 0 && sum > 0 ? std::log(sum / a) : HUGE_VAL};
}

bool PairedMeans::are_far_from(const Interval<double>& log_ratio) const {
  const double own = std::log(ratio());
  return std::max(own - log_ratio.high, log_ratio.low - own) > std::log1p(largest_gap_from_noise);
}

// The noise is taken from the rounds that go against the gap, which its cause cannot have
// lengthened.
bool PairedMeans::other_side_is_as_noisy(Verdict verdict, double same_margin) const {
  const double distance = distance_to(verdict, same_margin);
  if (std::abs(distance) > std::log1p(largest_gap_from_noise)) return false;
  const double allowed = ratio() / std::exp(distance);
  double opposite_squares = 0;
  for (const Round& round : rounds_) {
    const double residual = round.candidate - allowed * round.baseline;
    if (residual * distance < 0) opposite_squares += residual * residual;
  }
  return std::abs(candidate_sum_ - allowed * baseline_sum_) <=
         deviations_from_noise * std::sqrt(2 * opposite_squares);
}

bool PairedMeans::noise_explains_gap_to(Verdict verdict, double same_margin) const {
  PairedMeans later;
  const auto early = static_cast<std::size_t>(early_share * static_cast<double>(rounds_.size()));
  for (std::size_t i = early; i < rounds_.size(); ++i) later.add(rounds_[i]);
  const auto fit = [&](const PairedMeans& means) {
    return means.agree_with(verdict, same_margin) ||
           means.other_side_is_as_noisy(verdict, same_margin);
  };
  return fit(*this) || fit(later);
}

}  // namespace timing
RECFN_NAMESPACE_END
