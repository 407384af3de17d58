// Statistics for each name, and the call tree, as plain, owned data. `summarize` makes them from a
// Trace and Statistics gathers them live. Both keep to these rules, so they agree on the same run:
//
// 1. Sites that were given the same name share a row. A site that is named after its function has a
//    row of its own. Async scopes have rows apart from synchronous ones.
// 2. Every call counts in `calls`, `sum`, `min`, `max` and the histogram. It counts in `total`
//    only if no other call of its row was open on its thread when it began, so recursion does not
//    count time twice. For async scopes, and where sampling hid parents, `total` is `sum`.
// 3. A call's self time is its duration less the part of each direct child that overlaps it, and
//    at least 0. Children are synchronous scopes of the same thread: a task that runs on another
//    thread is a root there. Async scopes have no self time and are not in the tree.
// 4. A sampled call counts `weight` times in all but `samples`, `min` and `max`. Sums are rounded
//    once, at the end. Where sampling hid parents, self time and the tree are left out.
// 5. Statistics counts a call when it ends. `summarize` also counts calls that were still open,
//    with their time so far, and says how many in `unfinished`.
// 6. A row that an overhead budget has throttled has no self time and is not in the tree. Its time
// is
//    self time of the nearest scope around it that is not throttled. Its `total` is its `sum`, but
//    no more than the time of those scopes.
// 7. Self time is unknown where children were lost.
// 8. The optional measures follow these rules too. Async scopes have none. A call that is still
//    open has only those of the calls in it that have ended, and a call that outlasts its parent
//    leaves its waits and allocations in the parent's own.
#pragma once

#include <recfn/detail/config.hpp>
#include <recfn/histogram.hpp>
#include <recfn/measures.hpp>
#include <recfn/trace.hpp>

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

RECFN_NAMESPACE_BEGIN

/// All calls of one name.
struct RECFN_API ScopeStats {
  /// For a function, as much of its qualified name as tells it from the other rows.
  std::string name{};
  /// Empty if the row's sites are in different categories.
  std::string category{};
  /// Such as "worker (4711)" when grouped by thread, "app (4700)" when grouped by process, and
  /// "app (4700) / worker (4711)" when by both; else empty.
  std::string thread{};
  /// Such as "rows=3, shape=[2, 4]" when grouped by inputs, else empty.
  std::string inputs{};
  bool async = false;
  /// This row, named `Summary::overflow_name`, adds up the dynamic names that did not fit.
  bool overflow = false;
  /// Some calls were not measured, so all figures but `samples` are estimates.
  bool estimated = false;

  std::uint64_t calls = 0;
  /// The calls that were measured.
  std::uint64_t samples = 0;
  /// The measured calls that were still open.
  std::uint64_t unfinished = 0;
  /// The share of calls that is measured: the present rate under an overhead budget, else
  /// `samples / calls`.
  double sampling_rate = 1;

  /// The time inside outermost calls.
  std::chrono::nanoseconds total{};
  /// The durations of all calls added up; more than `total` under recursion.
  std::chrono::nanoseconds sum{};
  /// The time not spent in children, where that is known.
  std::optional<std::chrono::nanoseconds> self{};
  std::chrono::nanoseconds min{};
  std::chrono::nanoseconds max{};
  Histogram histogram{};
  /// An overhead budget muted it for a time, and looked at it only briefly: its figures are rough.
  bool muted = false;
  /// Of an estimate: `sum` and `total` are within this share of the truth about 19 times in 20. For
  /// a muted row it is at least 1, and only says that the figures are rough. So it is for a row
  /// that had no sample while it was throttled.
  double error = 0;

  /// The bare name of the function that the row is named after; otherwise empty.
  std::string short_name{};
  /// Where the guard is; of several that share the row, the first by file and line. If the row is
  /// named after the function, that is given with its whole signature.
  std::string function{};
  std::string file{};
  std::uint32_t line = 0;
  /// If Statistics has given the row under a shorter name before, that name. Prometheus keeps to
  /// it, so that no series ends or falls.
  std::string first_name{};
  /// Those that were measured; see find_measure. A merged row has those that all its parts have.
  std::vector<MeasureStats> measures{};

  /// `sum / calls`, to the nearest nanosecond; 0 without calls.
  std::chrono::nanoseconds mean() const noexcept;

  /// The nearest-rank quantile, within 1%, and never outside [min, max]; 0 gives `min` and 1 gives
  /// `max`. Throws std::invalid_argument unless `q` is in [0, 1].
  std::chrono::nanoseconds quantile(double q) const;
};

/// All calls that were reached by one path of names.
struct CallNode {
  /// The `parent` of a root.
  static constexpr std::uint32_t none = 0xFFFFFFFF;

  std::string name{};
  /// As in ScopeStats.
  std::string thread{};
  std::string inputs{};
  /// An earlier index of `Summary::tree`; anything else makes this node a root.
  std::uint32_t parent = none;
  bool estimated = false;
  std::uint64_t calls = 0;
  std::chrono::nanoseconds total{};
  std::optional<std::chrono::nanoseconds> self{};
  /// As in ScopeStats.
  std::string function{};
  std::string file{};
  std::uint32_t line = 0;
  std::vector<MeasureStats> measures{};
};

struct RECFN_API Summary {
  static constexpr std::string_view overflow_name = "(other)";

  /// By descending `total`, then by name.
  std::vector<ScopeStats> rows{};
  /// Parents come before their children. Empty where sampling hid parents.
  std::vector<CallNode> tree{};
  /// The wall time that was observed.
  std::chrono::nanoseconds duration{};
  /// The estimated time that all observers and the library's threads took, or 0 if unknown.
  std::chrono::nanoseconds overhead{};
  /// Scopes that were lost, and are in no row.
  std::uint64_t dropped = 0;
  /// Calls that are in a row, but whose path did not fit in the tree.
  std::uint64_t dropped_from_tree = 0;
  /// The trace that it was made from left out scopes that were shorter than this.
  std::chrono::nanoseconds min_duration{};

  /// What else the trace that it was made from had lost: see Trace::Losses.
  std::uint64_t dropped_events = 0;
  std::uint64_t dropped_arguments = 0;
  /// For `find`: where several rows have one short name, their sum.
  std::vector<ScopeStats> sums{};
  /// Such as "app (4700)". Empty if that is unknown, or if it covers several processes.
  std::string process{};

  /// The first row of that name, or null. A function is found by its short name or any more of its
  /// qualified one; a short name that fits several rows gives their sum. The pointer lasts until
  /// the summary changes.
  const ScopeStats* find(std::string_view name) const noexcept;

  /// Puts `rows` in their usual order and makes `sums`, for code that fills a Summary itself.
  void sort();
};

struct SummaryOptions {
  /// Gives each thread its own rows and tree. An async scope belongs to the thread that began it.
  bool group_by_thread = false;
  /// Gives each distinct list of recorded inputs, such as shapes, its own row and node.
  bool group_by_inputs = false;
  /// Gives each place in the source its own row, even where guards have the same name.
  bool group_by_site = false;
  /// Gives each process of a merged trace its own rows and tree.
  bool group_by_process = false;
};

/// Takes time linear in the number of scopes.
RECFN_API Summary summarize(const Trace& trace, const SummaryOptions& options = {});

struct MergeOptions {
  /// Gives each summary its own rows and tree, under its `process`, or else its number in the list.
  bool group_by_process = false;
  /// For summaries that were grouped by site. Without it, guards of one name stay apart only if
  /// some summary has them apart.
  bool group_by_site = false;
};

/// Adds up processes or machines. Functions are named again, so that two which never met in one
/// process still get a row each. Quantiles stay within 1%, and `duration` is the longest. The calls
/// of a summary that has no tree count in `dropped_from_tree` if another has one.
RECFN_API Summary merge(std::vector<Summary> summaries, const MergeOptions& options = {});

RECFN_NAMESPACE_END
