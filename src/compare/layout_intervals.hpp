// Three intervals for how much greater the new side's log time is, given each side's in every
// layout. Each misses with probability `alpha`, and each is narrow for another kind of layout
// effect. The first two come from permutation tests, and so assume no shape for it.
#pragma once

#include <recfn/timer/measurement.hpp>

#include <random>
#include <vector>

RECFN_NAMESPACE_BEGIN
namespace comparing {

/// For the mean of the differences between like-numbered layouts. It is narrow where those treat
/// both sides alike, and unbounded if they are too few.
Interval<double> paired_interval(const std::vector<double>& differences, double alpha,
                                 std::mt19937_64& random);

/// For the median difference between the sides' fastest layouts, their second fastest, and so on.
/// It is narrow where layouts fall into a few classes, whichever falls into which. It never reaches
/// beyond the extreme differences, even if the layouts are too few for `alpha`.
Interval<double> ranked_interval(std::vector<double> old_levels, std::vector<double> new_levels,
                                 double alpha, std::mt19937_64& random);

/// In each such group of layouts in a row, recfn_add_layouts gives a function every alignment.
inline constexpr std::size_t layouts_in_group = 4;

/// Student's, for the difference of the groups' means. It is narrow where alignment is what
/// matters, even if a loop has moved within its function. It needs two groups.
Interval<double> grouped_interval(const std::vector<double>& old_levels,
                                  const std::vector<double>& new_levels, double alpha);

}  // namespace comparing
RECFN_NAMESPACE_END
