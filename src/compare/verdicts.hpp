// The verdict, and the check of the medians against the means, for every kind of evidence.
#pragma once

#include <algorithm>
#include <cmath>

#include "compare/evidence.hpp"
#include "timer/paired_means.hpp"
#include "timer/stopping_rules.hpp"

RECFN_NAMESPACE_BEGIN
namespace comparing {

/// `same` reaches further than the margin, so that it can be shown in time. It must not end the
/// search for a change that the estimate already points to.
inline Verdict verdict_of(const Interval<double>& log_ratio, const PairedOptions& options) {
  const Verdict verdict = timing::judge(log_ratio, options);
  const double small = std::log1p(std::max(options.margin, options.same_margin / 2));
  return verdict == Verdict::same && std::abs(log_ratio.estimate) > small ? Verdict::inconclusive
                                                                          : verdict;
}

/// As shares of their sum, so that a time when the whole machine was slow weighs no more.
inline timing::PairedMeans::Round shares_of(const Sample& sample) {
  const double sum = sample.old_time + sample.new_time;
  return {sample.old_time / sum, sample.new_time / sum};
}

/// Whether the means must decide, in place of this interval for the medians' log ratio.
inline bool means_contradict(const timing::PairedMeans& means, const Interval<double>& of_medians,
                             const PairedOptions& options) {
  const Verdict verdict = timing::judge(of_medians, options);
  return verdict == Verdict::inconclusive
             ? means.are_far_from(of_medians)
             : !means.noise_explains_gap_to(verdict, options.same_margin);
}

}  // namespace comparing
RECFN_NAMESPACE_END
