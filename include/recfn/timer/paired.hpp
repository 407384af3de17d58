// Decides which of two statements is faster. Short blocks of both take turns in random order, so
// that drift and noise hit them alike.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <recfn/detail/config.hpp>
#include <recfn/timer/measurement.hpp>
#include <recfn/timer/timer.hpp>

RECFN_NAMESPACE_BEGIN

/// What the candidate is, next to the baseline.
enum class Verdict { faster, slower, same, inconclusive };

/// The enumerator's name.
RECFN_API std::string_view to_string(Verdict verdict) noexcept;

struct PairedOptions {
  double margin = 0.005;       ///< `slower` and `faster` need the whole interval beyond this.
  double same_margin = 0.01;   ///< `same` needs the whole interval within this, either way.
  double confidence = 0.95;    ///< For all candidates together.
  Seconds min_run_time{0.01};  ///< Raise it for a narrower interval than the verdict needs.
  Seconds max_run_time{10};    ///< For all candidates together. Overrides the others.
  Seconds block_time{20e-6};   ///< What a block should last. A slow clock gets longer ones.
  std::optional<std::uint64_t> seed{};  ///< Fixes the order of the blocks.
  /// How long to watch for rare slow calls before saying `same`, for each candidate.
  Seconds same_run_time{0.25};
};

struct PairedResult {
  Verdict verdict;
  Interval<double> ratio;        ///< Candidate / baseline, the median over rounds.
  Interval<Seconds> difference;  ///< Candidate - baseline for one call, likewise.
  double mean_ratio;  ///< Of the means, which see a slowdown in a minority of calls, and noise.
  double mean_ratio_error;  ///< Its standard error; infinite after a single round.
  double confidence;
  std::size_t rounds;
  StopReason stop_reason;
  Measurement baseline;
  Measurement candidate;
  /// The means contradict what `ratio` says. The verdict is then theirs, or `inconclusive`.
  bool means_disagree = false;
};

/// Runs both timers in turns, on this thread, until there is a verdict or time is up. A verdict
/// takes 15 rounds or more, and the means must bear it out. Throws as Timer does.
RECFN_API PairedResult compare_paired(const Timer& baseline, const Timer& candidate,
                                      const PairedOptions& options = {});

/// One result for each candidate, in their order. The intervals are wider, to hold all at once.
RECFN_API std::vector<PairedResult> compare_paired(const Timer& baseline,
                                                   const std::vector<Timer>& candidates,
                                                   const PairedOptions& options = {});

/// One sentence, such as "B is 2.1% slower (95%: 1.8% to 2.4%)", without a final newline. Sides
/// are called by the first of description, sub-label, label, env and threads in which they differ.
RECFN_API std::string to_string(const PairedResult& result);
RECFN_API std::ostream& operator<<(std::ostream& out, const PairedResult& result);
RECFN_API std::ostream& operator<<(std::ostream& out, Verdict verdict);

RECFN_NAMESPACE_END
