// Checks a verdict on the medians against the means, which alone see a rare slow call. The means
// also see every interruption, but those fall on either side by the toss of the coin, and a
// statement's own slow calls keep to one.
#pragma once

#include <cstddef>
#include <vector>

#include <recfn/timer/paired.hpp>

RECFN_NAMESPACE_BEGIN
namespace timing {

/// Each side's mean time for one call, round by round. Every query needs a round.
class PairedMeans {
 public:
  struct Round {
    double baseline;
    double candidate;
  };

  void add(Round round);
  const std::vector<Round>& rounds() const { return rounds_; }

  /// Candidate / baseline over all rounds, and its standard error, infinite after a single round.
  double ratio() const { return candidate_sum_ / baseline_sum_; }
  double ratio_error() const;

  /// Whether the ratio lies where the verdict says.
  bool agree_with(Verdict verdict, double same_margin) const;
  /// Whether long blocks are few or short enough for an agreement to be more than luck.
  bool are_steady() const;
  /// `slower` or `faster` if the ratio is beyond the margin by more than chance allows, however
  /// often it is looked at. Otherwise `inconclusive`.
  Verdict own_verdict(double margin, double alpha) const;
  /// The log ratios that `own_verdict` cannot rule out. Either end may be infinite.
  Interval<double> log_ratio_interval(double alpha) const;
  /// Whether the ratio is further outside an interval of log ratios than noise ever explains.
  bool are_far_from(const Interval<double>& log_ratio) const;
  /// Whether interruptions account for all that the ratio is off the verdict. This costs O(rounds),
  /// and is for a run that cannot go on.
  bool noise_explains_gap_to(Verdict verdict, double same_margin) const;

 private:
  double distance_to(Verdict verdict, double same_margin) const;
  bool other_side_is_as_noisy(Verdict verdict, double same_margin) const;
  double squared_residuals(double slope) const;

  std::vector<Round> rounds_;
  double baseline_sum_ = 0;
  double candidate_sum_ = 0;
  double baseline_squares_ = 0;
  double candidate_squares_ = 0;
  double products_ = 0;
};

}  // namespace timing
RECFN_NAMESPACE_END
