// Pairs the scopes of two sets of runs, and says why and how surely each one changed.
#include <recfn/diff.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <map>
#include <set>
#include <stdexcept>
#include <tuple>

#include "model/checked.hpp"
#include "model/merging.hpp"

RECFN_NAMESPACE_BEGIN
namespace model {
namespace {

using Runs = std::vector<Summary>;

// An edit above a function moves it. Guards with one signature, such as the lambdas of a function,
// are paired in their order in the source.
void follow_moved_functions(Runs& before, const Runs& after) {
  using Function = std::pair<std::string, std::string>;
  using Places = std::set<std::pair<std::string, std::uint32_t>>;
  const auto places_in = [](const Runs& runs) {
    std::map<Function, Places> places;
    for (const Summary& run : runs) {
      for (const ScopeStats& row : run.rows) {
        if (!row.short_name.empty())
          places[{row.short_name, row.function}].emplace(row.file, row.line);
      }
    }
    return places;
  };
  std::map<Function, Places> was = places_in(before);
  std::map<Function, Places> is = places_in(after);
  for (Summary& run : before) {
    edit_rows(run, [&](ScopeStats& row) {
      const Places& old_places = was[{row.short_name, row.function}];
      const Places& new_places = is[{row.short_name, row.function}];
      if (old_places.empty() || old_places.size() != new_places.size()) return;
      const auto rank = std::distance(old_places.begin(), old_places.find({row.file, row.line}));
      std::tie(row.file, row.line) = *std::next(new_places.begin(), rank);
    });
  }
}

// Chrome's JSON and the summaries of release 1.0 know only a function's name.
void adopt_functions(Runs& runs, const Runs& others) {
  std::map<std::string_view, const ScopeStats*> functions;
  for (const Summary& run : others) {
    for (const ScopeStats& row : run.rows) {
      if (!row.short_name.empty()) functions.try_emplace(row.name, &row);
    }
  }
  for (Summary& run : runs) {
    edit_rows(run, [&](ScopeStats& row) {
      const auto function = functions.find(row.name);
      if (!row.short_name.empty() || !row.file.empty() || function == functions.end()) return;
      row.short_name = function->second->short_name;
      row.function = function->second->function;
      row.file = function->second->file;
      row.line = function->second->line;
    });
  }
}

/// One scope over the runs of one side.
struct SideTally {
  std::optional<ScopeStats> sum;
  std::vector<double> totals;

  void add(const ScopeStats& row, std::size_t run) {
    totals[run] += static_cast<double>(checked_time(row.total));
    if (sum) return add_row(*sum, row);
    sum = row;
  }

  double runs() const { return static_cast<double>(totals.size()); }

  RunFigures figures() const {
    if (!sum) return {0, {}, std::chrono::nanoseconds(0)};
    const auto each = [&](std::chrono::nanoseconds time) {
      return rounded_time(static_cast<double>(checked_time(time)) / runs());
    };
    std::vector<MeasureStats> measures = sum->measures;
    const auto average = [&](std::uint64_t& amount) {
      amount = static_cast<std::uint64_t>(rounded(static_cast<double>(amount) / runs()));
    };
    for (MeasureStats& stats : measures) {
      average(stats.total);
      if (stats.self) average(*stats.self);
    }
    return {static_cast<double>(sum->calls) / runs(),
            each(sum->total),
            sum->self ? std::optional(each(*sum->self)) : std::nullopt,
            sum->mean(),
            sum->quantile(0.99),
            std::move(measures)};
  }

  double variance_of_mean() const {
    double mean = 0;
    for (const double total : totals) mean += total;
    mean /= runs();
    double squares = 0;
    for (const double total : totals) squares += (total - mean) * (total - mean);
    return squares / (runs() - 1) / runs();
  }
};

// Student's t for 95% on both sides. Rounding the degrees of freedom down errs towards caution.
double student_t(double freedom) {
  constexpr double first[] = {12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262};
  const double whole = std::max(1.0, std::floor(freedom + 1e-9));
  if (whole < 10) return first[static_cast<std::size_t>(whole) - 1];
  return 1.96 + 2.372 / whole + 3.1 / (whole * whole);
}

// Half of Welch's interval, which does not take the two sides to be equally steady.
std::optional<std::chrono::nanoseconds> noise_between(const SideTally& a, const SideTally& b) {
  if (a.runs() < 2 || b.runs() < 2) return std::nullopt;
  const double u = a.variance_of_mean();
  const double v = b.variance_of_mean();
  if (u + v == 0) return std::chrono::nanoseconds(0);
  const double freedom = (u + v) * (u + v) / (u * u / (a.runs() - 1) + v * v / (b.runs() - 1));
  return rounded_time(student_t(freedom) * std::sqrt(u + v));
}

// Whether sampling alone explains the difference in calls, 19 times in 20.
bool calls_differ_by_chance(const ScopeDiff& row, const ScopeStats& before,
                            const ScopeStats& after) {
  const auto variance = [](const ScopeStats& sum, double calls) {
    return sum.estimated ? calls * calls / std::max(static_cast<double>(sum.samples), 1.0) : 0;
  };
  return std::abs(row.after.calls - row.before.calls) <
         2 * std::sqrt(variance(before, row.before.calls) + variance(after, row.after.calls));
}

// Time is calls times mean, and these two effects add up to its change exactly.
Cause cause_of(const ScopeDiff& row, const ScopeStats& sum_before, const ScopeStats& sum_after) {
  if (sum_before.muted || sum_after.muted) return Cause::unknown;
  const RunFigures& before = row.before;
  RunFigures after = row.after;
  if (calls_differ_by_chance(row, sum_before, sum_after)) after.calls = before.calls;
  const auto was = static_cast<double>(before.mean.count());
  const auto is = static_cast<double>(after.mean.count());
  const double by_calls = (after.calls - before.calls) * (was + is) / 2;
  const double by_mean = (is - was) * (before.calls + after.calls) / 2;
  if (by_calls == 0 && by_mean == 0) return Cause::unchanged;
  const bool more = by_calls > 0;
  const bool slower = by_mean > 0;
  if (4 * std::abs(by_mean) < std::abs(by_calls))
    return more ? Cause::more_calls : Cause::fewer_calls;
  if (4 * std::abs(by_calls) < std::abs(by_mean))
    return slower ? Cause::slower_calls : Cause::faster_calls;
  if (more) return slower ? Cause::more_and_slower_calls : Cause::more_but_faster_calls;
  return slower ? Cause::fewer_but_slower_calls : Cause::fewer_and_faster_calls;
}

std::vector<ScopeDiff> diff_rows(const Runs& runs, std::size_t runs_before) {
  using View = std::string_view;
  std::map<std::tuple<View, View, View, bool>, std::array<SideTally, 2>> scopes;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    const bool is_after = run >= runs_before;
    for (const ScopeStats& row : runs[run].rows) {
      std::array<SideTally, 2>& sides = scopes[{row.name, row.thread, row.inputs, row.async}];
      sides[0].totals.resize(runs_before);
      sides[1].totals.resize(runs.size() - runs_before);
      sides[is_after ? 1 : 0].add(row, is_after ? run - runs_before : run);
    }
  }
  std::vector<ScopeDiff> rows;
  for (const auto& [key, sides] : scopes) {
    const auto& [before, after] = sides;
    ScopeDiff& row = rows.emplace_back();
    std::tie(row.name, row.thread, row.inputs, row.async) = key;
    row.estimated = (before.sum && before.sum->estimated) || (after.sum && after.sum->estimated);
    row.before = before.figures();
    row.after = after.figures();
    row.noise = noise_between(before, after);
    row.cause = !before.sum  ? Cause::appeared
                : !after.sum ? Cause::vanished
                             : cause_of(row, *before.sum, *after.sum);
  }
  std::stable_sort(rows.begin(), rows.end(), [](const ScopeDiff& a, const ScopeDiff& b) {
    return std::chrono::abs(a.change()) > std::chrono::abs(b.change());
  });
  return rows;
}

// Threads and inputs are added up, as in any flame graph.
std::vector<NodeDiff> diff_tree(const Runs& runs, std::size_t runs_before) {
  std::vector<NodeDiff> tree;
  std::vector<std::array<double, 2>> totals;
  std::map<std::pair<std::uint32_t, std::string_view>, std::uint32_t> known;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    if (runs[run].tree.empty() && !runs[run].rows.empty()) return {};
    const bool is_after = run >= runs_before;
    std::vector<std::uint32_t> places;
    for (const CallNode& node : runs[run].tree) {
      const std::uint32_t parent =
          node.parent < places.size() ? places[node.parent] : CallNode::none;
      const auto [entry, added] =
          known.try_emplace({parent, node.name}, static_cast<std::uint32_t>(tree.size()));
      if (added) {
        tree.push_back({node.name, parent});
        totals.emplace_back();
      }
      NodeDiff& sum = tree[places.emplace_back(entry->second)];
      (is_after ? sum.calls_after : sum.calls_before) += static_cast<double>(node.calls);
      totals[entry->second][is_after ? 1 : 0] += static_cast<double>(checked_time(node.total));
    }
  }
  const auto before = static_cast<double>(runs_before);
  const auto after = static_cast<double>(runs.size() - runs_before);
  for (std::size_t i = 0; i < tree.size(); ++i) {
    tree[i].before = rounded_time(totals[i][0] / before);
    tree[i].after = rounded_time(totals[i][1] / after);
    tree[i].calls_before /= before;
    tree[i].calls_after /= after;
  }
  return tree;
}

}  // namespace
}  // namespace model

Diff diff(const Summary& before, const Summary& after) {
  return diff(std::vector<Summary>(1, before), std::vector<Summary>(1, after));
}

Diff diff(std::vector<Summary> before, std::vector<Summary> after) {
  if (before.empty() || after.empty())
    throw std::invalid_argument("recfn: a diff needs at least one run on each side");
  Diff result;
  result.runs_before = before.size();
  result.runs_after = after.size();
  for (const Summary& run : before) result.dropped_before += run.dropped;
  for (const Summary& run : after) result.dropped_after += run.dropped;

  model::follow_moved_functions(before, after);
  model::adopt_functions(before, after);
  model::adopt_functions(after, before);
  const std::size_t runs_before = before.size();
  std::vector<Summary> runs = std::move(before);
  std::move(after.begin(), after.end(), std::back_inserter(runs));
  model::name_together(runs);
  result.rows = model::diff_rows(runs, runs_before);
  result.tree = model::diff_tree(runs, runs_before);
  return result;
}

RECFN_NAMESPACE_END
