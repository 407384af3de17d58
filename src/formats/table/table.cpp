// A Summary as a table for a terminal.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "base/site_name.hpp"
#include "base/text.hpp"
#include "formats/distortion.hpp"
#include "formats/listing.hpp"
#include "formats/table/grid.hpp"
#include "formats/table/measure_cells.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {
namespace {

using std::chrono::nanoseconds;

/// Writes the figures of one row or node, marked if they are estimates.
struct Figures {
  bool estimated;

  std::string mark(const std::string& figure) const { return estimated ? '~' + figure : figure; }
  std::string count(std::uint64_t value) const { return mark(std::to_string(value)); }
  std::string time(std::optional<nanoseconds> value) const {
    return value ? mark(readable_time(*value)) : "-";
  }
  std::string share(std::optional<nanoseconds> part, double whole) const {
    if (!(whole > 0)) return "";
    if (!part) return "-";
    return mark(fmt::format("{:.1f}%", 100 * static_cast<double>(part->count()) / whole));
  }
};

/// What a table says of a row or a node besides its figures.
class Remarks {
 public:
  Remarks(const Summary& summary, const TableOptions& options) : distortion(summary) {
    std::set<std::tuple<std::string_view, std::string_view, std::string_view, bool, bool>> seen;
    shows_locations_ = options.locations;
    for (const ScopeStats& row : summary.rows) {
      shows_locations_ |=
          !seen.emplace(row.name, row.thread, row.inputs, row.async, row.overflow).second;
      paths_by_file_name_[base::file_name_of(row.file)].insert(row.file);
    }
  }

  /// With the folder only where two files have one name.
  template <class RowOrNode>
  std::string location(const RowOrNode& item) const {
    if (!shows_locations_ || item.file.empty()) return "";
    const auto paths = paths_by_file_name_.find(base::file_name_of(item.file));
    const bool is_unique = paths != paths_by_file_name_.end() && paths->second.size() == 1;
    return fmt::format("{}:{}", base::printable(is_unique ? paths->first : item.file), item.line);
  }

  template <class RowOrNode>
  std::string note(const RowOrNode& item) const {
    return distortion.affects(item) ? "distorted" : "";
  }

  const Distortion distortion;

 private:
  bool shows_locations_ = false;
  std::map<std::string_view, std::set<std::string_view>> paths_by_file_name_;
};

/// The columns of the optional measures, which follow those of total and self time.
class MeasureColumns {
 public:
  template <class Items>
  MeasureColumns(const Summary& summary, const Items& items, const TableOptions& options,
                 std::ptrdiff_t place)
      : place_(place) {
    for (const ScopeStats& row : summary.rows) {
      if (row.unfinished != 0) unfinished_names_.insert(row.name);
    }
    for (const model::MeasureInfo& info : model::measures_in(items)) {
      columns_.emplace_back(info, false);
      const bool sorts = options.sort_measure == info.measure && options.sort_by == SortBy::self;
      if (info.shows_self || sorts) columns_.emplace_back(info, true);
    }
  }

  std::vector<std::string> among_titles(std::vector<std::string> titles) const {
    auto at = titles.begin() + place_;
    for (const auto& [info, self] : columns_)
      at = titles.insert(at, self ? info.self_title : info.title) + 1;
    return titles;
  }

  template <class RowOrNode>
  std::vector<std::string> among_cells(const RowOrNode& item,
                                       std::vector<std::string> cells) const {
    auto at = cells.begin() + place_;
    const std::string bound = may_be_unfinished(item) ? ">=" : "";
    for (const auto& [info, self] : columns_) {
      const auto amount = model::amount_in(item.measures, info.measure, self);
      const Figures f{item.estimated};
      at = cells.insert(at, amount ? bound + f.mark(readable_amount(info.unit, *amount)) : "-") + 1;
    }
    return cells;
  }

 private:
  static bool may_be_unfinished(const ScopeStats& row) { return row.unfinished != 0; }
  bool may_be_unfinished(const CallNode& node) const {
    return unfinished_names_.count(node.name) != 0;
  }

  std::ptrdiff_t place_;
  std::set<std::string_view> unfinished_names_;
  std::vector<std::pair<model::MeasureInfo, bool>> columns_;
};

std::string measure_notes(const Summary& summary, const TableOptions& options) {
  bool lumped = false;
  bool unfinished = false;
  bool unsorted = options.sort_measure && !summary.rows.empty();
  for (const ScopeStats& row : summary.rows) {
    unsorted = unsorted && find_measure(row.measures, *options.sort_measure) == nullptr;
    lumped |= find_measure(row.measures, Measure::blocked) != nullptr &&
              find_measure(row.measures, Measure::preempted) == nullptr;
    unfinished |= !row.measures.empty() && row.unfinished != 0;
  }
  std::string out;
  if (unsorted)
    out += "The column to sort by was not measured. Add the option cpu or allocations.\n";
  if (lumped) out += "This system cannot tell blocked from preempted, so Blocked holds both.\n";
  if (unfinished)
    out += ">= marks a lower bound: of an unfinished call, only its finished children count.\n";
  return out;
}

std::string sampled_cell(const ScopeStats& row) {
  if (row.muted) return "muted";
  if (!row.estimated) return "";
  // A budget may have gone back to measuring every call.
  const double share = row.sampling_rate < 1 || row.calls == 0
                           ? row.sampling_rate
                           : static_cast<double>(row.samples) / static_cast<double>(row.calls);
  return fmt::format("{:.3g}%", 100 * share);
}

std::string error_cell(const ScopeStats& row) {
  if (!row.estimated) return "";
  if (row.error >= 1) return "100%+";
  return fmt::format("{:.{}f}%", 100 * row.error, row.error < 0.0995 ? 1 : 0);
}

double all_self_time(const Summary& summary) {
  double sum = 0;
  for (const ScopeStats& row : summary.rows) {
    // A share of a whole that lacks an unknown part would be too great.
    if (!row.self && !row.estimated && !row.async) return 0;
    sum += static_cast<double>(row.self.value_or(nanoseconds(0)).count());
  }
  return sum;
}

std::string flat_grid(const Summary& summary, const std::vector<const ScopeStats*>& rows,
                      const TableOptions& options, const Remarks& remarks) {
  const MeasureColumns measures(summary, summary.rows, options, 8);
  Grid grid(measures.among_titles({"Name", "Location", "Thread", "Inputs", "Calls", "Total", "Self",
                                   "Self %", "Mean", "Min", "p50", "p90", "p99", "Max", "Error",
                                   "Sampled", "Note"}),
            4);
  const double whole = all_self_time(summary);
  for (const ScopeStats* row : rows) {
    const Figures f{row->estimated};
    std::string name = base::printable(row->name);
    if (row->async) name += " [async]";
    if (row->unfinished != 0) name += fmt::format(" [{} unfinished]", row->unfinished);
    grid.add(measures.among_cells(
        *row, {std::move(name), remarks.location(*row), base::printable(row->thread),
               base::printable(row->inputs), f.count(row->calls), f.time(row->total),
               f.time(row->self), f.share(row->self, whole), f.time(row->mean()), f.time(row->min),
               f.time(row->quantile(0.5)), f.time(row->quantile(0.9)), f.time(row->quantile(0.99)),
               f.time(row->max), error_cell(*row), sampled_cell(*row), remarks.note(*row)}));
  }
  return grid.render();
}

std::string tree_grid(const Summary& summary, const std::vector<TreeLine>& lines,
                      const TableOptions& options, const Remarks& remarks) {
  // Past this, a number gives the depth, so that deep recursion does not make the text quadratic.
  constexpr std::size_t deepest_indent = 16;

  const MeasureColumns measures(summary, summary.tree, options, 8);
  Grid grid(measures.among_titles({"Name", "Location", "Thread", "Inputs", "Calls", "Total",
                                   "Total %", "Self", "Mean", "Note"}),
            4);
  double whole = 0;
  for (std::size_t i = 0; i < summary.tree.size(); ++i) {
    if (summary.tree[i].parent >= i) whole += static_cast<double>(summary.tree[i].total.count());
  }
  for (const auto& [node, depth, parent] : lines) {
    const Figures f{node->estimated};
    std::string name(2 * std::min(depth, deepest_indent), ' ');
    if (depth > deepest_indent) name += fmt::format("[{}] ", depth);
    grid.add(measures.among_cells(
        *node, {name + base::printable(node->name), remarks.location(*node),
                base::printable(node->thread), base::printable(node->inputs), f.count(node->calls),
                f.time(node->total), f.share(node->total, whole), f.time(node->self),
                f.time(mean_of(*node)), remarks.note(*node)}));
  }
  return grid.render();
}

std::string table_footer(const Summary& summary, const TableOptions& options, std::size_t hidden,
                         const Remarks& remarks) {
  std::uint64_t samples = 0;
  bool estimated = false;
  bool overflow = false;
  bool self_unknown = false;
  bool muted = false;
  bool children_lost = false;
  for (const ScopeStats& row : summary.rows) {
    samples += row.samples;
    estimated |= row.estimated;
    overflow |= row.overflow;
    muted |= row.muted;
    self_unknown |= row.estimated && !row.async && !row.self;
    children_lost |= !row.estimated && !row.async && !row.self;
  }

  std::string out = counted(samples, "scope") + " measured";
  if (summary.duration.count() > 0) out += " in " + readable_time(summary.duration);
  out += '.';
  if (summary.overhead.count() > 0) {
    out += " Estimated overhead on all threads: " + readable_time(summary.overhead);
    if (samples != 0 && summary.min_duration.count() <= 0) {
      out +=
          ", " + readable_time(summary.overhead / static_cast<std::int64_t>(samples)) + " for each";
    }
    out += '.';
  }
  out += '\n';

  if (hidden != 0) out += counted(hidden, "more row") + " not shown.\n";
  if (!remarks.distortion.notice().empty()) out += remarks.distortion.notice() + '\n';
  if (estimated) out += "~ marks an estimate from sampled calls.\n";
  if (estimated && !shows_tree(summary, options))
    out += "Error is the 95% margin of error of its total.\n";
  if (children_lost && !summary.tree.empty())
    out += "Self time is unknown where children were lost.\n";
  out += measure_notes(summary, options);
  if (muted) out += "A muted scope was too frequent even to sample, so its figures are rough.\n";
  if (self_unknown) {
    out +=
        summary.tree.empty()
            ? "Self time is unknown where calls were skipped.\n"
            : "The time of a sampled or muted scope counts as self time of the scope around it.\n";
  }
  if (summary.min_duration.count() > 0) {
    out += "Scopes shorter than " + readable_time(summary.min_duration) +
           " were not recorded.\nTheir time counts as self time of the scopes around them.\n";
  }
  if (overflow) {
    out += fmt::format("{} adds up the dynamic names that did not fit.\n", Summary::overflow_name);
  }
  if (options.tree && summary.tree.empty() && !summary.rows.empty()) {
    out += "No call tree is known, so the rows are flat.\n";
  }
  if (shows_tree(summary, options) && summary.dropped_from_tree != 0) {
    out += counted(summary.dropped_from_tree, "call") + " did not fit in the tree.\n";
  }
  if (summary.dropped != 0) {
    out += counted(summary.dropped, "scope") +
           " dropped for lack of memory or at a limit, and not counted here.\n";
  }
  if (summary.dropped_events != 0)
    out += counted(summary.dropped_events, "other event") + " dropped.\n";
  if (summary.dropped_arguments != 0)
    out += counted(summary.dropped_arguments, "input or output value") + " cut or dropped.\n";
  return out;
}

}  // namespace
}  // namespace formats

std::string to_table(const Summary& summary, const TableOptions& options) {
  using namespace formats;
  const Remarks remarks(summary, options);
  if (shows_tree(summary, options)) {
    const std::vector<TreeLine> lines = list_tree(summary, options);
    return tree_grid(summary, lines, options, remarks) +
           table_footer(summary, options, summary.tree.size() - lines.size(), remarks);
  }
  const std::vector<const ScopeStats*> rows = list_rows(summary, options);
  return (rows.empty() ? "" : flat_grid(summary, rows, options, remarks)) +
         table_footer(summary, options, summary.rows.size() - rows.size(), remarks);
}

RECFN_NAMESPACE_END
