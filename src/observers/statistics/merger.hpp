// Adds up the threads' shards into a Summary, less what was there at the last reset.
#pragma once

#include <recfn/summary.hpp>

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "model/measures.hpp"
#include "observers/budget/budget.hpp"
#include "observers/statistics/store.hpp"

RECFN_NAMESPACE_BEGIN
namespace stats {

/// How to read one store.
struct ReadOptions {
  double nanoseconds_per_tick = 1;
  /// Since the last reset, as BudgetLink gives them; empty without a budget.
  const std::vector<budget::SiteHistory>& histories;
  bool parents_hidden = false;
  bool reset = false;
  /// Since the last reset: scopes that never reached the observer.
  std::uint64_t unobserved = 0;
  /// The present tick, and that of the last reset.
  std::uint64_t now = 0;
  std::uint64_t since = 0;
  /// Whether to count the calls that are open, with their time so far; not for a reset.
  bool with_open_calls = false;
  /// Of each call in the tree.
  double weight_in_tree = 1;
  const std::vector<Measure>& measures;
};

/// For one store, and one caller at a time.
class Merger {
 public:
  /// Fills all but the summary's duration and overhead.
  Summary read(const Store& store, const ReadOptions& options);

 private:
  struct Sums {
    double calls = 0;
    double sum = 0;
    double self = 0;
    double samples = 0;
    double weighted_samples = 0;
    double outermost_sum = 0;
    double calls_outside_tree = 0;
    double variance = 0;
    double lost_children = 0;
    double throttled_sum = 0;
    /// In nanoseconds, where they are times.
    model::MeasureSums measures{};

    void add(const Sums& other, double sign = 1) noexcept;
    static Sums of(const Tally& tally) noexcept;
  };

  /// By bucket, ascending.
  using Counts = std::vector<Histogram::Bucket>;

  struct Totals {
    Sums sums;
    Counts counts;
    /// Since then. A capped time could fall, as the figures that it rests on are read one by one.
    std::chrono::nanoseconds highest_total{};
    std::chrono::nanoseconds highest_sum{};
    std::vector<MeasureStats> highest_measures{};
  };

  struct MergedRow {
    /// What is the same for the row and its nodes.
    ScopeStats heading;
    Sums sums;
    Counts counts;
    /// Since the last reset: the self time of the throttled sites inside it.
    double self_of_throttled = 0;
    model::ByMeasure<double> measures_of_throttled;
    /// Likewise: by how much its estimate overshoots the measured scopes around its calls.
    double excess = 0;
    /// In ticks.
    std::vector<std::uint64_t> open_calls;
    Sums open;
    bool self_known = false;
    std::uint64_t min = Row::no_min;
    std::uint64_t max = 0;
    budget::SiteHistory history;
    /// For a reset, if the row has gained anything: its baseline.
    Totals* at_reset = nullptr;
  };
  using MergedRows = std::unordered_map<const Name*, MergedRow>;

  struct Path {
    std::uint32_t parent = CallNode::none;
    const Name* name = nullptr;
    Sums now{};
    Sums at_reset{};
    Sums open{};
    /// The nearest path, itself included, whose name is not throttled.
    std::uint32_t measured = CallNode::none;
  };

  static void read_histograms(const Store& store, MergedRows& rows);
  void add_shard(const Shard& shard, const ReadOptions& options, MergedRows& rows);
  std::uint32_t path_of(std::uint32_t parent, const Name* name);
  void report_row(const Name& name, MergedRow& merged, const ReadOptions& options,
                  Summary& summary);
  void report_tree(MergedRows& rows, const ReadOptions& options, Summary& summary);
  void add_open_calls(const Shard& shard, const ReadOptions& options, MergedRows& rows);
  static void name_rows(MergedRows& rows);
  void fold_throttled(MergedRows& rows, double time_of_threads);

  std::unordered_map<const Name*, Totals> rows_at_reset_;
  std::unordered_map<const Name*, std::string> first_names_;
  std::vector<Path> paths_;  // Parents come first.
  std::map<std::pair<std::uint32_t, const Name*>, std::uint32_t> path_numbers_;
  /// For each shard, the path of each node by its number.
  std::unordered_map<const Shard*, std::vector<std::uint32_t>> paths_of_nodes_;
  /// Of the present reading: open calls that have no place in the tree, and so are in no row.
  std::uint64_t open_outside_tree_ = 0;
  std::uint64_t dropped_at_reset_ = 0;
};

}  // namespace stats
RECFN_NAMESPACE_END
