// Puts a single result into words: a Measurement's report, and a comparison's sentence.
#include <algorithm>
#include <array>
#include <cmath>
#include <ostream>
#include <utility>

#include <fmt/format.h>

#include <recfn/timer/measurement.hpp>
#include <recfn/timer/paired.hpp>

#include "timer/order_statistics.hpp"
#include "timer/text.hpp"

RECFN_NAMESPACE_BEGIN
namespace timing {
namespace {

constexpr double very_noisy_spread = 0.25;
constexpr Seconds empty_loop_bound{1.5e-9};

std::string heading_lines(const TaskSpec& task) {
  const char* colon = task.label.empty() || task.sub_label.empty() ? "" : ": ";
  std::string text;
  for (const std::string& line : {task.label + colon + task.sub_label, task.description,
                                  task.env.empty() ? "" : "env: " + task.env}) {
    if (!line.empty()) text += printable(line) + '\n';
  }
  return text;
}

std::string time_lines(const Measurement& measurement) {
  const TimeUnit unit = unit_for(measurement.median());
  const int decimals = std::max(2, decimals_for(unit.count(measurement.median()), 2));
  const auto number = [&](Seconds time) {
    return fmt::format("{:.{}f}", unit.count(time), decimals);
  };
  std::string text = fmt::format("  {}{} {}\n", measurement.size() > 1 ? "Median: " : "",
                                 number(measurement.median()), unit.symbol);
  if (measurement.size() >= 4) {
    text += fmt::format("  IQR:    {} {} ({} to {})\n", number(measurement.iqr()), unit.symbol,
                        number(measurement.p25()), number(measurement.p75()));
  }
  return text;
}

std::string rate_line(std::optional<double> per_second, bool bytes) {
  if (!per_second) return "";
  constexpr std::array<std::string_view, 6> prefixes{"", "k", "M", "G", "T", "P"};
  double rate = *per_second;
  std::size_t prefix = 0;
  for (; rate >= 1000 && prefix + 1 < prefixes.size(); ++prefix) rate /= 1000;
  return fmt::format("  Rate:   {:.{}f} {}{}/s\n", rate, decimals_for(rate, 3), prefixes[prefix],
                     bytes         ? "B"
                     : prefix == 0 ? "items"
                                   : " items");
}

std::string heap_line(const std::optional<Allocations>& allocations) {
  if (!allocations) return "";
  const auto number = [](double each) {
    return each < 1000 ? fmt::format("{:.3g}", each) : fmt::format("{:.0f}", each);
  };
  return fmt::format("  Heap:   {} allocation{} and {} bytes a call\n", number(allocations->count),
                     allocations->count == 1 ? "" : "s", number(allocations->bytes));
}

std::string_view note_on(const Measurement& measurement) {
  switch (measurement.stop_reason()) {
    case StopReason::time_limit:
      return "Time ran out before the run could finish.";
    case StopReason::block_limit:
      return "The limit on blocks came before the run could finish.";
    case StopReason::completed:
    case StopReason::converged:
      if (measurement.median() >= empty_loop_bound) return "";
      return "This is about the cost of an empty loop: the statement may have been optimised away.";
    default:
      return "";
  }
}

// The baseline's name is empty where the sides go by A and B.
std::pair<std::string, std::string> side_names(const TaskSpec& baseline,
                                               const TaskSpec& candidate) {
  for (const auto field :
       {&TaskSpec::description, &TaskSpec::sub_label, &TaskSpec::label, &TaskSpec::env}) {
    if (baseline.*field == candidate.*field) continue;
    return {printable(baseline.*field),
            (candidate.*field).empty() ? "B" : printable(candidate.*field)};
  }
  if (baseline.threads == candidate.threads) return {"", "B"};
  const auto name = [](int threads) { return fmt::format("the {}-thread run", threads); };
  return {name(baseline.threads), name(candidate.threads)};
}

std::string signed_percent(double ratio) {
  const double percent = 100 * (ratio - 1);
  return std::abs(percent) < 0.05 ? "0.0%" : fmt::format("{:+.1f}%", percent);
}

// The size of a change in time, without its direction: a percentage, or a factor if it is large.
std::string change(double ratio, bool as_factor) {
  if (!as_factor) return fmt::format("{:.1f}%", 100 * std::abs(ratio - 1));
  const double factor = std::max(ratio, 1 / ratio);
  return fmt::format("{:.{}f}x", factor, decimals_for(factor, 3));
}

bool is_large(double ratio) { return ratio >= 2 || ratio <= 0.5; }

std::string mean_change(const PairedResult& result) {
  const double mean = result.mean_ratio;
  return change(mean, is_large(mean)) + (mean > 1 ? " slower" : " faster");
}

std::string verdict_clause(const PairedResult& result) {
  const auto [baseline, candidate] = side_names(result.baseline.task(), result.candidate.task());
  const std::string_view other = baseline.empty() ? "A" : std::string_view(baseline);
  const Interval<double>& ratio = result.ratio;
  const std::string level = fmt::format("{:.10g}%", 100 * result.confidence);
  const bool has_winner = result.verdict == Verdict::slower || result.verdict == Verdict::faster;
  const std::string than = baseline.empty() ? "" : " than " + baseline;

  if (has_winner && !result.means_disagree) {
    const bool slower = result.verdict == Verdict::slower;
    const bool large = is_large(ratio.estimate);
    return fmt::format("{} is {} {}{} ({}: {} to {})", candidate, change(ratio.estimate, large),
                       to_string(result.verdict), than, level,
                       change(slower ? ratio.low : ratio.high, large),
                       change(slower ? ratio.high : ratio.low, large));
  }
  const std::string range =
      std::isfinite(ratio.high)
          ? fmt::format("{}: {} to {}", level, signed_percent(ratio.low),
                        signed_percent(ratio.high))
          : fmt::format("{} round{}, too few for an interval; raise max_run_time", result.rounds,
                        result.rounds == 1 ? "" : "s");
  if (has_winner) {
    return fmt::format("{} is {}{} on average, though {} at the median ({})", candidate,
                       mean_change(result), than, signed_percent(ratio.estimate), range);
  }
  if (result.verdict == Verdict::same) {
    return fmt::format("{} is the same as {} ({})", candidate, other, range);
  }
  if (result.stop_reason == StopReason::unmeasurable) {
    return fmt::format("{} against {} is inconclusive: the clock did not see the calls", candidate,
                       other);
  }
  return fmt::format("{} against {} is inconclusive: {} ran out at {} ({})", candidate, other,
                     result.stop_reason == StopReason::block_limit ? "blocks" : "time",
                     signed_percent(ratio.estimate), range);
}

// Whether the means tell another story, and not because of an interruption or two.
bool means_stand_apart(const PairedResult& result) {
  const double mean = result.mean_ratio;
  // As a share of the larger side, the gap that one interruption makes is about one standard error,
  // however long it lasts and whichever side it hits.
  const double gap = 1 - std::min(mean / result.ratio.low, result.ratio.high / mean);
  return gap > 0.01 && gap > 3 * result.mean_ratio_error / mean;
}

std::string mean_clause(const PairedResult& result) {
  // A verdict that the means gave already speaks of them.
  const bool wanted =
      result.means_disagree ? result.verdict == Verdict::inconclusive : means_stand_apart(result);
  return wanted ? ", but " + mean_change(result) + " on average" : "";
}

std::string far_mean_warning(const Measurement& measurement) {
  const TimeUnit unit = unit_for(measurement.mean());
  const double mean = unit.count(measurement.mean());
  return fmt::format("The mean, {:.{}f} {}, is far from the median.\n{}", mean,
                     decimals_for(mean, 3), unit.symbol,
                     measurement.mean() > measurement.median()
                         ? "Some calls are much slower than the rest, or the run was interrupted."
                         : "Some calls are much faster than the rest.");
}

}  // namespace
}  // namespace timing

std::string_view to_string(StopReason reason) noexcept {
  switch (reason) {
    case StopReason::none:
      break;
    case StopReason::completed:
      return "completed";
    case StopReason::converged:
      return "converged";
    case StopReason::time_limit:
      return "time_limit";
    case StopReason::block_limit:
      return "block_limit";
    case StopReason::unmeasurable:
      return "unmeasurable";
  }
  return "none";
}

std::string_view to_string(Verdict verdict) noexcept {
  switch (verdict) {
    case Verdict::faster:
      return "faster";
    case Verdict::slower:
      return "slower";
    case Verdict::same:
      return "same";
    case Verdict::inconclusive:
      break;
  }
  return "inconclusive";
}

std::vector<std::string> Measurement::warnings() const {
  std::vector<std::string> found;
  if (const double spread = relative_iqr(); spread >= timing::noisy_spread) {
    found.push_back(fmt::format(
        "Interquartile range is {:.1f}% of the median measurement.\n{}", 100 * spread,
        spread >= timing::very_noisy_spread ? "This suggests significant environmental influence."
                                            : "This could indicate system fluctuation."));
  }
  // Widely spread samples from elsewhere get PyTorch's report, word for word.
  const bool said_enough = !found.empty() && stop_reason_ == StopReason::none;
  if (stop_reason_ == StopReason::unmeasurable) {
    found.emplace_back("The clock did not see the calls.\nIt is frozen, or they do nothing.");
  } else if (!said_enough && timing::mean_is_far(mean_.count(), median().count())) {
    found.push_back(timing::far_mean_warning(*this));
  }
  if (!optimized_) found.emplace_back("The statement was built without optimisation.");
  return found;
}

std::string to_string(const Measurement& measurement) {
  const bool many = measurement.size() > 1;
  const int threads = measurement.task().threads;
  std::string text = timing::heading_lines(measurement.task()) + timing::time_lines(measurement) +
                     timing::rate_line(measurement.items_per_second(), false) +
                     timing::rate_line(measurement.bytes_per_second(), true) +
                     timing::heap_line(measurement.allocations());
  // Word for word as in PyTorch, "runs ," included, for the sake of scripts that read its reports.
  text += fmt::format("  {} measurement{}, {} runs {}, {} thread{}", measurement.size(),
                      many ? "s" : "", measurement.number_per_run(), many ? "per measurement" : "",
                      threads, threads > 1 ? "s" : "");
  for (const std::string& warning : measurement.warnings()) {
    text += "\n  WARNING: ";
    for (const char c : warning) text += c == '\n' ? "\n           " : std::string(1, c);
  }
  if (const std::string_view note = timing::note_on(measurement); !note.empty()) {
    text += fmt::format("\n  NOTE: {}", note);
  }
  return text;
}

std::string to_string(const PairedResult& result) {
  const bool optimized = result.baseline.optimized() && result.candidate.optimized();
  return timing::verdict_clause(result) + timing::mean_clause(result) +
         (optimized ? "" : ", in a build without optimisation");
}

std::ostream& operator<<(std::ostream& out, const Measurement& measurement) {
  return out << to_string(measurement);
}

std::ostream& operator<<(std::ostream& out, const PairedResult& result) {
  return out << to_string(result);
}

std::ostream& operator<<(std::ostream& out, StopReason reason) { return out << to_string(reason); }

std::ostream& operator<<(std::ostream& out, Verdict verdict) { return out << to_string(verdict); }

RECFN_NAMESPACE_END
