// Launching a layout again tells nothing more about other layouts, so here a layout is the unit of
// evidence. Launches come in sweeps over all layouts, and are judged after a few fixed numbers of
// sweeps.
#include <algorithm>
#include <array>
#include <numeric>

#include "compare/layout_intervals.hpp"
#include "compare/verdicts.hpp"

RECFN_NAMESPACE_BEGIN
namespace comparing {
namespace {

constexpr std::array<std::size_t, 3> sweeps_at_looks{1, 4, 16};
// The first look has only the paired interval, and the others have all three. They share the error
// rate.
constexpr double interval_count = 3 * sweeps_at_looks.size() - 2;

enum class Average { median, mean };

struct LaunchedPair {
  double log_ratio(Average average) const {
    return average == Average::median ? sample.log_ratio
                                      : std::log(sample.new_time / sample.old_time);
  }

  LayoutPair layouts;
  Sample sample;
};

struct Levels {
  std::vector<double> of_old;
  std::vector<double> of_new;
};

// Each layout's log time, up to a constant. The machine's speed drifts by more than layouts differ,
// so only ratios within a pair are used. For the medians, pairs that fit badly weigh less, as in
// Huber's estimator.
Levels fit_levels(const std::vector<LaunchedPair>& pairs, std::size_t layouts, Average average) {
  Levels levels{std::vector<double>(layouts), std::vector<double>(layouts)};
  const auto residual = [&](const LaunchedPair& pair) {
    return pair.log_ratio(average) - levels.of_new[pair.layouts.of_new] +
           levels.of_old[pair.layouts.of_old];
  };
  for (int step = 0; step < 200; ++step) {
    std::vector<double> sizes;
    sizes.reserve(pairs.size());
    for (const LaunchedPair& pair : pairs) sizes.push_back(std::abs(residual(pair)));
    const auto middle = sizes.begin() + static_cast<std::ptrdiff_t>(sizes.size() / 2);
    std::nth_element(sizes.begin(), middle, sizes.end());
    const double usual_size = std::max(2 * *middle, 1e-6);

    const bool of_new = step % 2 == 0;
    std::vector<double> sums(layouts);
    std::vector<double> weights(layouts);
    for (const LaunchedPair& pair : pairs) {
      const std::size_t layout = of_new ? pair.layouts.of_new : pair.layouts.of_old;
      const double weight =
          average == Average::mean ? 1 : 1 / std::max(std::abs(residual(pair)), usual_size);
      sums[layout] += weight * residual(pair);
      weights[layout] += weight;
    }
    for (std::size_t i = 0; i < layouts; ++i)
      (of_new ? levels.of_new : levels.of_old)[i] += (of_new ? 1 : -1) * sums[i] / weights[i];
  }
  return levels;
}

class LayoutEvidence final : public Evidence {
 public:
  LayoutEvidence(const PairedOptions& options, std::size_t layouts, std::uint64_t seed)
      : options_(options), random_(seed), old_order_(layouts) {
    std::iota(old_order_.begin(), old_order_.end(), 0);
    std::shuffle(old_order_.begin(), old_order_.end(), random_);
    new_order_ = old_order_;
  }

  LayoutPair next_layouts() const override {
    const std::size_t place = pairs_.size() % layouts();
    return {old_order_[place], new_order_[place]};
  }

  void add(const Sample& sample) override {
    pairs_.push_back({next_layouts(), sample});
    means_.add(shares_of(sample));
    if (sweeps() == 0) {
      double& estimate = finding_.log_ratio.estimate;
      estimate += (sample.log_ratio - estimate) / static_cast<double>(pairs_.size());
    }
    if (pairs_.size() % layouts() != 0) return;
    if (std::count(sweeps_at_looks.begin(), sweeps_at_looks.end(), sweeps()) != 0) look();
    // Like-numbered layouts meet in one sweep of four. The others tie all levels together.
    std::shuffle(old_order_.begin(), old_order_.end(), random_);
    if (sweeps() % 4 == 0) new_order_ = old_order_;
  }

  Finding finding() const override { return finding_; }
  bool has_enough_to_give_up() const override { return sweeps() >= sweeps_at_looks[1]; }
  // This takes the place of the last look.
  void give_up() override {
    if (pairs_.size() > layouts() * sweeps_at_looks[1]) look();
  }
  bool is_complete() const override { return sweeps() >= sweeps_at_looks.back(); }

 private:
  std::size_t layouts() const { return old_order_.size(); }
  std::size_t sweeps() const { return pairs_.size() / layouts(); }

  Verdict judge(const Interval<double>& interval) const { return verdict_of(interval, options_); }

  void look() {
    for (const Interval<double>& interval : intervals_of(Average::median)) {
      if (sweeps() == 1 || is_better(interval, of_medians_)) of_medians_ = interval;
    }
    finding_ = {judge(of_medians_), of_medians_};
    if (!means_contradict(means_, of_medians_, options_)) return;

    // The ranked interval would miss a minority of layouts again, so the mean must bear it out.
    const std::vector<Interval<double>> intervals = intervals_of(Average::mean);
    Interval<double> of_means = intervals.front();
    for (const Interval<double>& interval : intervals) {
      const Verdict verdict = judge(interval);
      if (verdict != Verdict::inconclusive && means_.agree_with(verdict, options_.same_margin) &&
          is_better(interval, of_means))
        of_means = interval;
    }
    finding_ = {judge(of_means), of_means, of_medians_.estimate};
  }

  // The paired one is first.
  std::vector<Interval<double>> intervals_of(Average average) {
    const double alpha = (1 - options_.confidence) / interval_count;
    std::vector<double> differences(layouts());
    if (sweeps() == 1) {
      for (const LaunchedPair& pair : pairs_)
        differences[pair.layouts.of_old] = pair.log_ratio(average);
      return {paired_interval(differences, alpha, random_)};
    }
    const Levels levels = fit_levels(pairs_, layouts(), average);
    for (std::size_t i = 0; i < layouts(); ++i)
      differences[i] = levels.of_new[i] - levels.of_old[i];
    std::vector<Interval<double>> intervals{
        paired_interval(differences, alpha, random_),
        ranked_interval(levels.of_old, levels.of_new, alpha, random_)};
    // Where a layout has one of two speeds, few groups may agree by chance, which Student's
    // interval cannot know. That is less likely than this, whatever the share of slow layouts.
    const std::size_t groups = layouts() / layouts_in_group;
    if (groups >= 2 && 2 * std::pow(0.22, groups) <= alpha)
      intervals.push_back(grouped_interval(levels.of_old, levels.of_new, alpha));
    return intervals;
  }

  // All intervals hold at once, so any may be chosen: one with a verdict, and else the narrowest.
  bool is_better(const Interval<double>& one, const Interval<double>& other) const {
    const auto merit = [this](const Interval<double>& interval) {
      return std::pair(judge(interval) != Verdict::inconclusive, interval.low - interval.high);
    };
    return merit(one) > merit(other);
  }

  PairedOptions options_;
  std::mt19937_64 random_;
  std::vector<std::size_t> old_order_;
  std::vector<std::size_t> new_order_;
  std::vector<LaunchedPair> pairs_;
  timing::PairedMeans means_;
  Interval<double> of_medians_;
  Finding finding_{Verdict::inconclusive, {0, -HUGE_VAL, HUGE_VAL}};
};

}  // namespace

std::unique_ptr<Evidence> evidence_over_layouts(const PairedOptions& options, std::size_t layouts,
                                                std::uint64_t seed) {
  return std::make_unique<LayoutEvidence>(options, layouts, seed);
}

// Of the ways to deal 2n alike layouts to two sides, two put all of one side above the other.
std::size_t layouts_needed_for(double confidence) {
  std::size_t layouts = 1;
  for (double deals = 2; 2 / deals > (1 - confidence) / interval_count; ++layouts)
    deals *= 2 * (2 * static_cast<double>(layouts) + 1) / (static_cast<double>(layouts) + 1);
  return layouts;
}

}  // namespace comparing
RECFN_NAMESPACE_END
