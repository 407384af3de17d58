// compare_paired's rule, with a pair of launches in place of a round: an interval for the median
// that holds at every look, and means that must bear it out.
#include "compare/verdicts.hpp"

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
    means_.add(shares_of(sample));
  }

  Finding finding() const override {
    if (!means_contradict(means_, log_ratio_, options_))
      return {verdict_of(log_ratio_, options_), log_ratio_};
    const Interval<double> of_means = means_.log_ratio_interval(alpha_);
    return {verdict_of(of_means, options_), of_means, log_ratio_.estimate};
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
