// The paired comparison: rounds of ABBA or BAAB by the toss of a coin, and an interval for the
// median of the rounds' log ratios. The coin is what makes it sound: whatever the machine does that
// does not depend on the side is as likely to raise a round's ratio as to lower it. The means
// then have to bear the median's verdict out.
#include <recfn/timer/paired.hpp>

#include <algorithm>
#include <cmath>
#include <deque>
#include <random>
#include <stdexcept>

#include "timer/block_size.hpp"
#include "timer/checks.hpp"
#include "timer/paired_means.hpp"
#include "timer/progress_line.hpp"
#include "timer/runner.hpp"
#include "timer/stopping_rules.hpp"

RECFN_NAMESPACE_BEGIN
namespace timing {
namespace {

// With time for fewer rounds of four blocks than this, twice as many rounds of two are worth more.
constexpr double rounds_worth_abba = 100;

struct Side {
  Side(Runner& its_runner, BlockSize its_size) : runner(&its_runner), size(its_size) {}

  Runner* runner;
  BlockSize size;
  std::vector<Seconds> times;
};

struct Pair {
  Pair(Side first, Side second, double alpha)
      : baseline(std::move(first)), candidate(std::move(second)), log_ratios(alpha) {}

  Side baseline;
  Side candidate;
  MedianTracker<> log_ratios;
  Interval<double> log_ratio;
  PairedMeans means;
  Seconds watched{0};  // run time, less the pauses, in which no rare call could have shown itself
  Verdict verdict = Verdict::inconclusive;
  bool means_disagree = false;
  StopReason stop_reason = StopReason::none;
};

// With one count for both, the clock and the first call of a block weigh the same on each side.
void share_count_if_close(Side& a, Side& b) {
  const auto [fewer, more] = std::minmax({a.size.calls, b.size.calls});
  if (more > 2 * fewer || !a.size.measurable || !b.size.measurable) return;
  const std::int64_t calls = std::min({more, a.runner->batch_limit(), b.runner->batch_limit()});
  for (BlockSize* size : {&a.size, &b.size}) {
    size->time = size->per_call() * static_cast<double>(calls);
    size->calls = calls;
  }
}

// One side's part in a round.
struct Turn {
  double mean = 0;  // for one call
  double mean_log = 0;
  Seconds pause{0};  // what its blocks took beyond twice their usual time
};

Turn last_turn(const Side& side, std::size_t blocks) {
  Turn turn;
  for (std::size_t i = side.times.size() - blocks; i < side.times.size(); ++i) {
    const double per_call = side.times[i].count() / static_cast<double>(side.size.calls);
    turn.mean += per_call / static_cast<double>(blocks);
    turn.mean_log += std::log(per_call) / static_cast<double>(blocks);
    turn.pause += std::max(side.times[i] - 2 * side.size.time, Seconds{0});
  }
  return turn;
}

// Adds the round made of each side's last `blocks` blocks.
void add_round(Pair& pair, std::size_t blocks, Seconds duration) {
  const Turn baseline = last_turn(pair.baseline, blocks);
  const Turn candidate = last_turn(pair.candidate, blocks);
  pair.log_ratio = pair.log_ratios.add(candidate.mean_log - baseline.mean_log);
  pair.means.add({baseline.mean, candidate.mean});
  pair.watched += duration - baseline.pause - candidate.pause;
}

class Comparison {
 public:
  Comparison(const Timer& baseline, const std::vector<const Timer*>& candidates,
             const PairedOptions& options)
      : options_(options),
        alpha_((1 - options.confidence) / static_cast<double>(candidates.size())),
        coin_(options.seed ? *options.seed : std::random_device{}()) {
    runners_.emplace_back(baseline);
    for (const Timer* candidate : candidates) runners_.emplace_back(*candidate);
  }

  std::vector<PairedResult> run() {
    warm_up();
    size_blocks();
    ProgressLine progress(all_runners([](const Runner& one) { return one.config().progress; }));
    for (std::size_t round = 1, open = pairs_.size(); open > 0; ++round) {
      for (Pair& pair : pairs_) {
        if (pair.stop_reason != StopReason::none) continue;
        advance(pair);
        if (pair.stop_reason != StopReason::none) --open;
      }
      progress.update(round, "rounds", time_used(), options_.max_run_time);
    }
    active_->leave();

    std::vector<PairedResult> results;
    results.reserve(pairs_.size());
    for (Pair& pair : pairs_) results.push_back(conclude(pair));
    return results;
  }

 private:
  template <class Predicate>
  bool all_runners(const Predicate& predicate) const {
    return std::all_of(runners_.begin(), runners_.end(), predicate);
  }

  Seconds block_time() const {
    Seconds sum{0};
    for (const Runner& runner : runners_) sum += runner.block_time();
    return sum;
  }

  // Hooks may cost far more than blocks this short, so they count where the clock is real time.
  Seconds time_used() const {
    return real_clocks_ ? since_warm_up_.elapsed() : block_time() - warm_up_time_;
  }

  // Returns whether that was a change of sides.
  bool activate(Runner& runner) {
    if (active_ == &runner) return false;
    if (active_ != nullptr) active_->leave();
    active_ = &runner;
    runner.enter();
    return true;
  }

  void warm_up() {
    for (Runner& runner : runners_) {
      activate(runner);
      runner.warm_up(1);
    }
    real_clocks_ = all_runners([](const Runner& one) { return !one.config().clock; });
    switches_state_ = !all_runners([](const Runner& one) { return !one.switches_state(); });
    warm_up_time_ = block_time();
    since_warm_up_ = Stopwatch();
  }

  void size_blocks() {
    std::vector<BlockSize> sizes;
    for (Runner& runner : runners_) {
      activate(runner);
      sizes.push_back(size_for_duration(runner, options_.block_time, options_.max_run_time));
    }
    Seconds abba_time{0};
    for (std::size_t i = 1; i < runners_.size(); ++i) {
      Pair& pair =
          pairs_.emplace_back(Side(runners_[0], sizes[0]), Side(runners_[i], sizes[i]), alpha_);
      share_count_if_close(pair.baseline, pair.candidate);
      abba_time += 2 * (pair.baseline.size.time + pair.candidate.size.time);
    }
    plain_pairs_ = rounds_worth_abba * abba_time > options_.max_run_time;
  }

  void take_block(Side& side) {
    Runner& runner = *side.runner;
    const std::int64_t calls = side.size.calls;
    // The first calls after a switch pay for it, in cold caches and refreshed state. That is not
    // the statement's cost, and it is too much to ignore only where blocks are short.
    if (activate(runner) && switches_state_ && !plain_pairs_) runner.run((calls + 7) / 8);
    side.times.push_back(runner.run(calls));
    if (runner.config().on_block) runner.config().on_block(calls, side.times.back());
  }

  void take_round(Pair& pair, Seconds start) {
    const bool baseline_first = (coin_() >> 63) != 0;
    Side& first = baseline_first ? pair.baseline : pair.candidate;
    Side& second = baseline_first ? pair.candidate : pair.baseline;
    take_block(first);
    take_block(second);
    if (!plain_pairs_) {
      take_block(second);
      take_block(first);
    }
    add_round(pair, plain_pairs_ ? 1 : 2, time_used() - start);
  }

  // What the medians' verdict becomes once the means have had their say. It stays `inconclusive`
  // while more rounds could settle that, and there can be more.
  Verdict check_against_means(const Pair& pair, Verdict of_medians, bool last_look) const {
    const PairedMeans& means = pair.means;
    const bool watched_enough = last_look || pair.watched >= options_.same_run_time;
    if (means.agree_with(of_medians, options_.same_margin)) {
      const bool sure =
          of_medians != Verdict::same || last_look || (watched_enough && means.are_steady());
      return sure ? of_medians : Verdict::inconclusive;
    }
    // Before that, one side's slow calls may have shown and the other's rarer ones not yet.
    if (!watched_enough) return Verdict::inconclusive;
    const Verdict of_means = means.own_verdict(options_.margin, alpha_);
    if (of_means != Verdict::inconclusive || !last_look) return of_means;
    return means.noise_explains_gap_to(of_medians, options_.same_margin) ? of_medians
                                                                         : Verdict::inconclusive;
  }

  // Returns whether there is a verdict.
  bool decide(Pair& pair, bool last_look) const {
    if (pair.baseline.times.empty()) return false;
    const Verdict of_medians = judge(pair.log_ratio, options_);
    pair.verdict = of_medians == Verdict::inconclusive
                       ? of_medians
                       : check_against_means(pair, of_medians, last_look);
    pair.means_disagree =
        pair.verdict != of_medians && (last_look || pair.verdict != Verdict::inconclusive);
    return pair.verdict != Verdict::inconclusive;
  }

  // Takes one more round, or gives the pair its stop reason.
  void advance(Pair& pair) {
    const auto blind = [](const Side& side) {
      return !side.size.measurable || side.runner->clock_is_blind();
    };
    const Seconds used = time_used();
    const bool out_of_time = used > options_.max_run_time;
    const bool out_of_room = pair.baseline.times.size() >= max_blocks;
    const bool last_look = out_of_time || out_of_room;
    if (blind(pair.baseline) || blind(pair.candidate)) {
      pair.stop_reason = StopReason::unmeasurable;
    } else if ((used >= options_.min_run_time || last_look) && decide(pair, last_look)) {
      pair.stop_reason = StopReason::converged;
    } else if (out_of_time) {
      pair.stop_reason = StopReason::time_limit;
    } else if (out_of_room) {
      pair.stop_reason = StopReason::block_limit;
    } else {
      take_round(pair, used);
    }
  }

  PairedResult conclude(Pair& pair) const {
    if (pair.baseline.times.empty()) {
      // No round was run, so the blocks that sized them are all there is to show.
      for (Side* side : {&pair.baseline, &pair.candidate}) side->times.push_back(side->size.time);
      add_round(pair, 1, Seconds{0});
    }
    std::vector<double> differences;
    differences.reserve(pair.means.rounds().size());
    for (const PairedMeans::Round& round : pair.means.rounds()) {
      differences.push_back(round.candidate - round.baseline);
    }
    std::sort(differences.begin(), differences.end());
    const Interval<double> difference = median_interval_of_sorted(differences, alpha_);

    const auto measurement = [&pair](Side& side) {
      return side.runner->result(side.size.calls, std::move(side.times), pair.stop_reason);
    };
    const Interval<double>& log_ratio = pair.log_ratio;
    return {pair.verdict,
            {std::exp(log_ratio.estimate), std::exp(log_ratio.low), std::exp(log_ratio.high)},
            {Seconds{difference.estimate}, Seconds{difference.low}, Seconds{difference.high}},
            pair.means.ratio(),
            pair.means.ratio_error(),
            options_.confidence,
            differences.size(),
            pair.stop_reason,
            measurement(pair.baseline),
            measurement(pair.candidate),
            pair.means_disagree};
  }

  PairedOptions options_;
  double alpha_;
  std::mt19937_64 coin_;
  std::deque<Runner> runners_;  // the baseline, then the candidates
  Runner* active_ = nullptr;
  std::vector<Pair> pairs_;
  bool real_clocks_ = false;
  bool switches_state_ = false;
  bool plain_pairs_ = false;
  Seconds warm_up_time_{0};
  Stopwatch since_warm_up_;
};

std::vector<PairedResult> compare(const Timer& baseline,
                                  const std::vector<const Timer*>& candidates,
                                  const PairedOptions& options) {
  require_not_negative("margin", options.margin);
  require_not_negative("same_margin", options.same_margin);
  if (!(options.confidence > 0 && options.confidence < 1)) {
    refuse("confidence", "above 0 and below 1", options.confidence);
  }
  require_run_times(options.min_run_time, options.max_run_time);
  require_not_negative("same_run_time", options.same_run_time.count());
  require_positive("block_time", options.block_time.count());
  if (candidates.empty()) throw std::invalid_argument("recfn: candidates must not be empty");
  return Comparison(baseline, candidates, options).run();
}

}  // namespace
}  // namespace timing

PairedResult compare_paired(const Timer& baseline, const Timer& candidate,
                            const PairedOptions& options) {
  return std::move(timing::compare(baseline, {&candidate}, options).front());
}

std::vector<PairedResult> compare_paired(const Timer& baseline,
                                         const std::vector<Timer>& candidates,
                                         const PairedOptions& options) {
  std::vector<const Timer*> pointers;
  pointers.reserve(candidates.size());
  for (const Timer& candidate : candidates) pointers.push_back(&candidate);
  return timing::compare(baseline, pointers, options);
}

RECFN_NAMESPACE_END
