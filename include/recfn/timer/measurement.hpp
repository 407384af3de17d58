// The result of timing one statement: its raw samples, and the statistics that follow from them.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <recfn/detail/config.hpp>

RECFN_NAMESPACE_BEGIN

using Seconds = std::chrono::duration<double>;

/// An estimate with its confidence interval. With too few samples for one, `low` and `high` are the
/// ends of the possible range, such as 0 and infinity.
template <class T>
struct Interval {
  T estimate{};
  T low{};
  T high{};
};

/// Why a run ended.
enum class StopReason {
  none,          ///< It is not known: the samples came from elsewhere.
  completed,     ///< The calls or the time asked for were done.
  converged,     ///< The spread, the precision or the verdict asked for was reached.
  time_limit,    ///< Time ran out first.
  block_limit,   ///< Five million blocks were taken first.
  unmeasurable,  ///< The clock did not see the calls: it is frozen, or they do nothing.
};

/// The enumerator's name.
RECFN_API std::string_view to_string(StopReason reason) noexcept;

/// Says what was timed. Measurements with equal specs are samples of the same thing.
struct TaskSpec {
  std::string label{};        ///< Names the table.
  std::string sub_label{};    ///< Names the row.
  std::string description{};  ///< Names the column.
  std::string env{};          ///< Tells builds, branches or machines apart.
  int threads = 1;
  double items = 0;  ///< What one call processes, or 0.
  double bytes = 0;
};

/// What one call takes from the heap, on average and on the calling thread.
struct Allocations {
  double count = 0;
  double bytes = 0;
};

/// Timed blocks of `number_per_run` calls each. Every statistic is for one call. Immutable.
class RECFN_API Measurement {
 public:
  /// Throws std::invalid_argument unless there is a block, each time is within 0 to 1e12 s, and
  /// both counts are at least 1. `optimized` is false for code built without optimisation.
  Measurement(std::int64_t number_per_run, std::vector<Seconds> block_times, TaskSpec task = {},
              StopReason stop_reason = StopReason::none, bool optimized = true);

  Seconds median() const { return quantile(0.5); }
  Seconds mean() const noexcept { return mean_; }
  Seconds p25() const { return quantile(0.25); }
  Seconds p75() const { return quantile(0.75); }
  Seconds iqr() const { return p75() - p25(); }
  /// Interpolates between samples. Throws std::invalid_argument unless `q` is within 0 to 1.
  Seconds quantile(double q) const;
  /// IQR / median.
  double relative_iqr() const;
  /// The median with its 95% interval, which takes 15 blocks. It speaks of this run only.
  Interval<Seconds> median_interval() const;
  /// How many digits of the median mean something, 1 to 4, if nothing is known below `resolution`.
  int significant_figures(Seconds resolution = Seconds{0}) const;

  /// At the median, if the task says what a call processes.
  std::optional<double> items_per_second() const;
  std::optional<double> bytes_per_second() const;

  /// Known if the program had the allocation hook; see docs/measures.md.
  const std::optional<Allocations>& allocations() const noexcept { return allocations_; }
  /// A copy that has them. Throws std::invalid_argument if one is negative or not finite.
  Measurement with_allocations(std::optional<Allocations> allocations) const;

  /// Reasons to distrust the result, as printed: IQR / median of 10% or more, a mean that is over
  /// 1.2 times the median or the reverse, an unoptimised build, or a clock that did not see the
  /// calls.
  std::vector<std::string> warnings() const;
  bool has_warnings() const { return !warnings().empty(); }

  /// The number of blocks.
  std::size_t size() const noexcept { return block_times_.size(); }
  std::int64_t number_per_run() const noexcept { return number_per_run_; }
  /// Whole blocks, in the order in which they ran.
  const std::vector<Seconds>& block_times() const noexcept { return block_times_; }
  const TaskSpec& task() const noexcept { return task_; }
  StopReason stop_reason() const noexcept { return stop_reason_; }
  bool optimized() const noexcept { return optimized_; }

 private:
  std::int64_t number_per_run_;
  std::vector<Seconds> block_times_;
  TaskSpec task_;
  StopReason stop_reason_;
  bool optimized_;
  std::vector<double> sorted_;  // seconds for one call
  Seconds mean_{};
  std::optional<Allocations> allocations_;
};

/// Pools the samples of equal tasks, in order of first appearance. Where block sizes differ, the
/// result has blocks of one call. It keeps the least satisfying stop reason.
RECFN_API std::vector<Measurement> merge(const std::vector<Measurement>& measurements);

/// A report of a few lines, without a final newline.
RECFN_API std::string to_string(const Measurement& measurement);
RECFN_API std::ostream& operator<<(std::ostream& out, const Measurement& measurement);
RECFN_API std::ostream& operator<<(std::ostream& out, StopReason reason);

RECFN_NAMESPACE_END
