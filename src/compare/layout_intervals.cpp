#include "compare/layout_intervals.hpp"

#include <algorithm>
#include <cstdint>
#include <numeric>

#include "timer/order_statistics.hpp"

RECFN_NAMESPACE_BEGIN
namespace comparing {
namespace {

// How many permutations to draw, and how many of them may be as extreme as the data at one end of
// an interval.
struct Draws {
  explicit Draws(double alpha)
      : count(static_cast<std::size_t>(std::clamp(20 / alpha, 1000.0, 200'000.0))),
        tolerated(static_cast<std::size_t>(
            std::max(alpha / 2 * static_cast<double>(count + 1) - 1, 0.0))) {}

  std::size_t count;
  std::size_t tolerated;
};

// Random ways to deal the ranks of 2 * `size` values to two sides. Each is one side's ranks in
// rising order, and then the other's.
std::vector<std::uint16_t> deal_ranks(std::size_t size, std::size_t deals,
                                      std::mt19937_64& random) {
  std::vector<std::uint16_t> ranks(2 * size * deals);
  for (std::size_t start = 0; start < ranks.size(); start += 2 * size) {
    for (std::size_t rank = 0, to_first = 0; rank < 2 * size; ++rank) {
      const bool first = ((random() >> 32) * (2 * size - rank)) >> 32 < size - to_first;
      ranks[start + (first ? to_first : size + rank - to_first)] = static_cast<std::uint16_t>(rank);
      to_first += first ? 1 : 0;
    }
  }
  return ranks;
}

std::vector<double> sorted_rank_differences(const std::vector<double>& from,
                                            const std::vector<double>& to) {
  std::vector<double> differences(from.size());
  std::transform(to.begin(), to.end(), from.begin(), differences.begin(), std::minus<>());
  std::sort(differences.begin(), differences.end());
  return differences;
}

// The least shift by which `to` may lie above `from`. With the true shift taken off, all values are
// alike, and a random deal would give a median difference as large as the one that is left.
double least_shift(const std::vector<double>& from, const std::vector<double>& to,
                   const std::vector<std::uint16_t>& deals, std::size_t tolerated) {
  const std::size_t size = from.size();
  const double median = sorted_rank_differences(from, to)[(size - 1) / 2];
  const auto is_ruled_out = [&](double shift) {
    std::vector<double> pool = from;
    for (const double level : to) pool.push_back(level - shift);
    std::sort(pool.begin(), pool.end());
    const double left = median - shift - 1e-12;
    std::size_t as_extreme = 0;
    for (std::size_t start = 0; start < deals.size(); start += 2 * size) {
      std::size_t above = 0;
      for (std::size_t i = start; i < start + size; ++i)
        above += pool[deals[i + size]] - pool[deals[i]] >= left ? 1 : 0;
      if (above > size / 2 && ++as_extreme > tolerated) return false;
    }
    return true;
  };
  double ruled_out = to.front() - from.back();
  double possible = median;
  while (possible - ruled_out > 2e-4) {
    const double middle = (ruled_out + possible) / 2;
    (is_ruled_out(middle) ? ruled_out : possible) = middle;
  }
  return ruled_out;
}

// The t that Student's distribution exceeds in size with probability `alpha`. For an even number of
// degrees of freedom its tails are a finite series in sine = t / sqrt(degrees + t^2).
double student_bound(std::size_t even_degrees, double alpha) {
  double low = 0;
  double high = 1;
  for (int step = 0; step < 50; ++step) {
    const double sine = (low + high) / 2;
    double inside = 0;
    double term = sine;
    for (std::size_t k = 2; k <= even_degrees; k += 2) {
      inside += term;
      term *= (1 - sine * sine) * static_cast<double>(k - 1) / static_cast<double>(k);
    }
    (inside < 1 - alpha ? low : high) = sine;
  }
  return high * std::sqrt(static_cast<double>(even_degrees) / (1 - high * high));
}

struct GroupMeans {
  explicit GroupMeans(const std::vector<double>& levels) {
    std::vector<double> means(levels.size() / layouts_in_group);
    const auto count = static_cast<double>(means.size());
    for (std::size_t i = 0; i < means.size() * layouts_in_group; ++i)
      means[i / layouts_in_group] += levels[i] / layouts_in_group;
    mean = std::accumulate(means.begin(), means.end(), 0.0) / count;
    for (const double one : means)
      squared_error += (one - mean) * (one - mean) / (count - 1) / count;
  }

  double mean = 0;
  double squared_error = 0;
};

}  // namespace

// Flipping the signs of a subset gives a more extreme mean just if the subset's own mean lies on
// the other side of the value under test. So the interval's ends are quantiles of subsets' means.
Interval<double> paired_interval(const std::vector<double>& differences, double alpha,
                                 std::mt19937_64& random) {
  const auto size = static_cast<double>(differences.size());
  const double mean = std::accumulate(differences.begin(), differences.end(), 0.0) / size;
  const Draws draws(alpha);
  std::vector<double> means;
  for (std::size_t draw = 0; draw < draws.count; ++draw) {
    double sum = 0;
    double taken = 0;
    std::uint64_t coins = 0;
    for (std::size_t i = 0; i < differences.size(); ++i, coins >>= 1) {
      if (i % 64 == 0) coins = random();
      sum += static_cast<double>(coins & 1) * differences[i];
      taken += static_cast<double>(coins & 1);
    }
    if (taken > 0) means.push_back(sum / taken);
  }
  // The empty subset is the data itself, which is as extreme at either end.
  const std::size_t empty = draws.count - means.size();
  if (empty > draws.tolerated) return {mean, -HUGE_VAL, HUGE_VAL};
  const auto outside = static_cast<std::ptrdiff_t>(draws.tolerated - empty);
  std::nth_element(means.begin(), means.begin() + outside, means.end());
  const double low = means.begin()[outside];
  std::nth_element(means.begin(), means.end() - 1 - outside, means.end());
  return {mean, low, means.end()[-1 - outside]};
}

Interval<double> ranked_interval(std::vector<double> old_levels, std::vector<double> new_levels,
                                 double alpha, std::mt19937_64& random) {
  std::sort(old_levels.begin(), old_levels.end());
  std::sort(new_levels.begin(), new_levels.end());
  const Draws draws(alpha);
  const std::vector<std::uint16_t> deals = deal_ranks(old_levels.size(), draws.count, random);
  return {timing::quantile_of_sorted(sorted_rank_differences(old_levels, new_levels), 0.5),
          least_shift(old_levels, new_levels, deals, draws.tolerated),
          -least_shift(new_levels, old_levels, deals, draws.tolerated)};
}

Interval<double> grouped_interval(const std::vector<double>& old_levels,
                                  const std::vector<double>& new_levels, double alpha) {
  const GroupMeans of_old(old_levels);
  const GroupMeans of_new(new_levels);
  const double shift = of_new.mean - of_old.mean;
  const double reach = student_bound(2 * (old_levels.size() / layouts_in_group - 1), alpha) *
                       std::sqrt(of_old.squared_error + of_new.squared_error);
  return {shift, shift - reach, shift + reach};
}

}  // namespace comparing
RECFN_NAMESPACE_END
