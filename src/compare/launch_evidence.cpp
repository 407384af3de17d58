// compare_paired's rule, with a pair of launches in place of a round: an interval for the median
// that holds at every look, and means that must bear it out.
#include "compare/evidence.hpp"
#include "timer/paired_means.hpp"
#include "timer/stopping_rules.hpp"

RECFN_NAMESPACE_BEGIN
namespace comparing {
namespace {

class LaunchEvidence final : public Evidence {
 public:
  explicit LaunchEvidence(const PairedOptions& options)
      : options_(options), alpha_(1 - options.confidence), log_ratios_(alpha_) {}

  LayoutPair next_layouts() const override { return {}; }

  void add(const Sample& sample) override {
    log_ratio_ = log_ratios_.add(sample.log_ratio);
    // As shares of their sum, so that a time when the whole machine was slow weighs no more.
    const double sum = sample.old_time + sample.new_time;
    means_.add({sample.old_time / sum, sample.new_time / sum});
  }

  Finding finding() const override {
    const Verdict of_medians = timing::judge(log_ratio_, options_);
    if (of_medians == Verdict::inconclusive ||
        means_.noise_explains_gap_to(of_medians, options_.same_margin))
      return {of_medians, log_ratio_};
    const Verdict of_means = means_.own_verdict(options_.margin, alpha_);
    return {of_means, log_ratio_, means_.ratio()};
  }

  bool has_enough_to_give_up() const override {
    return timing::median_interval_rank(means_.rounds().size() / 2, alpha_).has_value();
  }

  bool is_complete() const override { return false; }

 private:
  PairedOptions options_;
  double alpha_;
  timing::MedianTracker<> log_ratios_;
  Interval<double> log_ratio_;
  timing::PairedMeans means_;
};

}  // namespace

std::unique_ptr<Evidence> evidence_over_launches(const PairedOptions& options) {
  return std::make_unique<LaunchEvidence>(options);
}

}  // namespace comparing
RECFN_NAMESPACE_END
