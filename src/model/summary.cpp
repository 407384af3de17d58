// The figures that a Summary derives from its fields.
#include <recfn/summary.hpp>

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_map>

#include "model/checked.hpp"
#include "model/measures.hpp"
#include "model/merging.hpp"
#include "model/names.hpp"

RECFN_NAMESPACE_BEGIN
namespace model {
namespace {

std::string_view short_name_of(const ScopeStats& row) noexcept {
  return row.short_name.empty() ? row.name : row.short_name;
}

using SumKey = std::tuple<std::string_view, std::string_view, std::string_view, bool, bool>;

SumKey sum_key(const ScopeStats& row) noexcept {
  return {short_name_of(row), row.thread, row.inputs, row.async, row.overflow};
}

// Where one row of a sum runs inside another, each has that time in its total.
void count_nested_time_once(const Summary& summary, std::map<SumKey, ScopeStats>& sums) {
  std::map<decltype(row_key(summary.rows[0])), const ScopeStats*> rows;
  for (const ScopeStats& row : summary.rows) {
    if (!row.async && sums.count(sum_key(row)) != 0) rows.try_emplace(row_key(row), &row);
  }
  const std::vector<CallNode>& tree = summary.tree;
  std::vector<const ScopeStats*> row_of(tree.size());
  for (std::size_t i = 0; i < tree.size(); ++i) {
    const auto row = rows.find(row_key(tree[i]));
    if (row == rows.end()) continue;
    row_of[i] = row->second;
    bool inside_other = false;
    bool inside_itself = false;
    for (std::size_t at = i; tree[at].parent < at && !inside_itself;) {
      const ScopeStats* above = row_of[at = tree[at].parent];
      inside_itself = above == row_of[i];
      inside_other = inside_other || (above != nullptr && sum_key(*above) == sum_key(*row_of[i]));
    }
    if (!inside_other || inside_itself) continue;
    ScopeStats& sum = sums.at(sum_key(*row_of[i]));
    sum.total -= std::min(sum.total, std::chrono::nanoseconds(checked_time(tree[i].total)));
    for (MeasureStats& stats : sum.measures) {
      if (const MeasureStats* inner = find_measure(tree[i].measures, stats.measure))
        stats.total -= std::min(stats.total, inner->total);
    }
  }
}

std::vector<ScopeStats> sums_of(const Summary& summary) {
  // Quick for a summary that has none, as most do.
  std::unordered_map<std::string_view, int> uses;
  for (const ScopeStats& row : summary.rows) ++uses[short_name_of(row)];
  std::map<SumKey, const ScopeStats*> first_rows;
  std::map<SumKey, ScopeStats> sums;
  for (const ScopeStats& row : summary.rows) {
    if (uses[short_name_of(row)] == 1) continue;
    const auto [first, added] = first_rows.try_emplace(sum_key(row), &row);
    if (!added) add_row(sums.try_emplace(sum_key(row), *first->second).first->second, row);
  }
  if (sums.empty()) return {};
  count_nested_time_once(summary, sums);

  std::vector<ScopeStats> list;
  list.reserve(sums.size());
  for (auto& [key, sum] : sums) list.emplace_back(std::move(sum)).name = std::get<0>(key);
  return list;
}

}  // namespace

void add_row(ScopeStats& sum, const ScopeStats& row) {
  const auto plus = [](std::chrono::nanoseconds a, std::chrono::nanoseconds b) {
    return std::chrono::nanoseconds(checked_time(a) + checked_time(b));
  };
  const auto spread = [](const ScopeStats& of) {
    return of.error * static_cast<double>(of.sum.count());
  };
  const double both_spreads = std::hypot(spread(sum), spread(row));
  if (sum.category != row.category) sum.category.clear();
  sum.estimated = sum.estimated || row.estimated;
  sum.muted = sum.muted || row.muted;
  sum.calls += row.calls;
  sum.samples += row.samples;
  sum.unfinished += row.unfinished;
  sum.sampling_rate = std::min(sum.sampling_rate, row.sampling_rate);
  sum.total = plus(sum.total, row.total);
  sum.sum = plus(sum.sum, row.sum);
  sum.self = sum.self && row.self ? std::optional(plus(*sum.self, *row.self)) : std::nullopt;
  sum.min = std::min(sum.min, row.min);
  sum.max = std::max(sum.max, row.max);
  sum.histogram.merge(row.histogram);
  add_measures(sum.measures, row.measures);
  sum.error = sum.sum.count() > 0 ? both_spreads / static_cast<double>(sum.sum.count()) : 0;
}

}  // namespace model

std::chrono::nanoseconds ScopeStats::mean() const noexcept {
  if (calls == 0) return {};
  return model::rounded_time(static_cast<double>(sum.count()) / static_cast<double>(calls));
}

std::chrono::nanoseconds ScopeStats::quantile(double q) const {
  const std::chrono::nanoseconds middle = histogram.quantile(q);
  if (q == 0) return min;
  if (q == 1) return max;
  return std::max(min, std::min(middle, max));
}

const ScopeStats* Summary::find(std::string_view name) const noexcept {
  for (const ScopeStats& row : rows) {
    if (row.name != name && model::short_name_of(row) != name) continue;
    for (const ScopeStats& sum : sums) {
      if (sum.name == name && model::sum_key(sum) == model::sum_key(row)) return &sum;
    }
    return &row;
  }
  const ScopeStats* found = nullptr;
  std::uint64_t calls = 0;
  for (const ScopeStats& row : rows) {
    const base::SiteName site{row.short_name, true, row.function, row.file, row.line};
    if (row.short_name.empty() || !site.any_spelling([&](auto text) { return text == name; }))
      continue;
    if (found == nullptr) found = &row;
    if (model::sum_key(row) == model::sum_key(*found)) calls += row.calls;
  }
  if (found == nullptr || calls == found->calls) return found;
  const ScopeStats* sum = find(found->short_name);
  return sum->calls == calls ? sum : nullptr;
}

void Summary::sort() {
  std::sort(rows.begin(), rows.end(), [](const ScopeStats& a, const ScopeStats& b) {
    return std::tie(b.total, a.name, a.thread, a.inputs, a.async, a.overflow, a.file, a.line) <
           std::tie(a.total, b.name, b.thread, b.inputs, b.async, b.overflow, b.file, b.line);
  });
  sums = model::sums_of(*this);
}

RECFN_NAMESPACE_END
