// A simulated machine, on which the statistics of `recfn compare` are tested.
#pragma once

#include <cmath>
#include <random>
#include <vector>

#include "compare/evidence.hpp"

namespace simulation {

using recfn::comparing::Evidence;
using recfn::comparing::Finding;

/// The distributions are written out, so that a seed gives the same run with every library.
class Machine {
 public:
  explicit Machine(std::uint64_t seed) : random_(seed) {}

  std::uint64_t seed() { return random_(); }
  double uniform() { return (static_cast<double>(random_() >> 11) + 0.5) * 0x1p-53; }
  double normal() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * M_PI * uniform());
  }

  /// The speed drifts for both sides. Each launch has 1% of its own noise, and one in twenty is
  /// also up to 30% slower.
  recfn::comparing::Sample launch_both(double old_log_time, double new_log_time) {
    drift_ = 0.9 * drift_ + 0.1 * normal();
    const double old_time = launch(old_log_time);
    const double new_time = launch(new_log_time);
    return {old_time, new_time, std::log(new_time / old_time)};
  }

  /// A launch in turns, whose median and mean have these ratios.
  recfn::comparing::Sample take_turns(double of_medians, double of_means) {
    recfn::comparing::Sample sample = launch_both(0, std::log(of_means));
    sample.log_ratio += std::log(of_medians / of_means);
    return sample;
  }

 private:
  double launch(double log_time) {
    log_time += drift_ + 0.01 * normal();
    return std::exp(uniform() < 0.05 ? log_time + 0.3 * uniform() : log_time);
  }

  std::mt19937_64 random_;
  double drift_ = 0;
};

inline recfn::PairedOptions options_for_one_of(int benchmarks) {
  recfn::PairedOptions options;
  options.confidence = 1 - 0.05 / benchmarks;
  return options;
}

struct Outcome {
  Finding finding;
  int launches = 0;

  bool found_a_change() const {
    return finding.verdict == recfn::Verdict::slower || finding.verdict == recfn::Verdict::faster;
  }
  bool covers(double log_ratio) const {
    return finding.log_ratio.low <= log_ratio && log_ratio <= finding.log_ratio.high;
  }
};

/// Looks after every launch, and stops at the first verdict, as the command does.
template <class TakeSample>
Outcome run_to_verdict(Evidence& evidence, int most_launches, const TakeSample& take_sample) {
  Outcome outcome;
  while (outcome.finding.verdict == recfn::Verdict::inconclusive && !evidence.is_complete() &&
         outcome.launches < most_launches) {
    evidence.add(take_sample(evidence.next_layouts()));
    outcome = {evidence.finding(), outcome.launches + 1};
  }
  return outcome;
}

}  // namespace simulation
