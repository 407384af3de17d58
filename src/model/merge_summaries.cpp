// Adds up the summaries of several processes, by the rules in summary.hpp.
#include <recfn/summary.hpp>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "model/checked.hpp"
#include "model/measures.hpp"
#include "model/merging.hpp"
#include "model/names.hpp"

RECFN_NAMESPACE_BEGIN
namespace model {
namespace {

std::chrono::nanoseconds both_times(std::chrono::nanoseconds a, std::chrono::nanoseconds b) {
  return std::chrono::nanoseconds(checked_time(a) + checked_time(b));
}

class SummaryMerger {
 public:
  SummaryMerger(const std::vector<Summary>& parts, bool by_site) : by_site_(by_site) {
    for (const Summary& part : parts) note_names_kept_apart(part);
    for (const Summary& part : parts) add_rows(part);
    // Only now is it known which place each row shows.
    for (const Summary& part : parts) add_tree(part);
    for (const Summary& part : parts) add_facts(part);
    merged_.sort();
  }

  Summary take() && { return std::move(merged_); }

 private:
  using View = std::string_view;
  using Key = std::tuple<View, View, View, bool, View, std::uint32_t>;

  void note_names_kept_apart(const Summary& part) {
    std::set<std::tuple<View, View, View, bool, bool>> seen;
    for (const ScopeStats& row : part.rows) {
      if (!seen.emplace(row.name, row.thread, row.inputs, row.async, row.overflow).second)
        kept_apart_.insert(row.name);
    }
  }

  template <class RowOrNode>
  Key key_of(const RowOrNode& item, bool async) const {
    const bool placed = by_site_ || kept_apart_.count(item.name) != 0;
    return {item.name,
            item.thread,
            item.inputs,
            async,
            placed ? View(item.file) : View(),
            placed ? item.line : 0};
  }

  void add_rows(const Summary& part) {
    for (const ScopeStats& row : part.rows) {
      const auto [entry, added] =
          rows_.try_emplace({key_of(row, row.async), row.overflow}, merged_.rows.size());
      if (added) {
        merged_.rows.push_back(row);
        continue;
      }
      ScopeStats& sum = merged_.rows[entry->second];
      add_row(sum, row);
      if (sum.estimated && sum.calls != 0) {
        sum.sampling_rate =
            std::min(1.0, static_cast<double>(sum.samples) / static_cast<double>(sum.calls));
      }
      if (place_rank(row.file, row.line) < place_rank(sum.file, sum.line)) {
        sum.function = row.function;
        sum.file = row.file;
        sum.line = row.line;
      }
    }
  }

  void add_tree(const Summary& part) {
    std::vector<std::uint32_t> places;
    places.reserve(part.tree.size());
    for (const CallNode& node : part.tree) {
      const std::uint32_t parent =
          node.parent < places.size() ? places[node.parent] : CallNode::none;
      const Key key = key_of(node, false);
      const auto [entry, added] =
          nodes_.try_emplace({parent, key}, static_cast<std::uint32_t>(merged_.tree.size()));
      places.push_back(entry->second);
      if (added) {
        const auto row = rows_.find({key, false});
        CallNode& first = merged_.tree.emplace_back(
            row == rows_.end() ? node : node_of(merged_.rows[row->second], parent));
        first.parent = parent;
        first.measures = node.measures;
        first.calls = 0;
        first.self = first.total = std::chrono::nanoseconds(0);
      }
      CallNode& sum = merged_.tree[entry->second];
      if (!added) add_measures(sum.measures, node.measures);
      sum.estimated = sum.estimated || node.estimated;
      sum.calls += node.calls;
      sum.total = both_times(sum.total, node.total);
      sum.self =
          sum.self && node.self ? std::optional(both_times(*sum.self, *node.self)) : std::nullopt;
    }
  }

  void add_facts(const Summary& part) {
    merged_.duration = std::max(merged_.duration, part.duration);
    merged_.min_duration = std::max(merged_.min_duration, part.min_duration);
    merged_.overhead = both_times(merged_.overhead, part.overhead);
    merged_.dropped += part.dropped;
    merged_.dropped_from_tree += part.dropped_from_tree;
    merged_.dropped_events += part.dropped_events;
    merged_.dropped_arguments += part.dropped_arguments;
    if (!part.tree.empty() || merged_.tree.empty()) return;
    for (const ScopeStats& row : part.rows) merged_.dropped_from_tree += row.async ? 0 : row.calls;
  }

  const bool by_site_;
  Summary merged_;
  std::set<View> kept_apart_;
  /// By key, and whether it is the overflow row.
  std::map<std::pair<Key, bool>, std::size_t> rows_;
  std::map<std::pair<std::uint32_t, Key>, std::uint32_t> nodes_;
};

// Processes on two machines may have one name and one id.
void put_under_processes(std::vector<Summary>& summaries) {
  if (summaries.size() == 1 && summaries[0].process.empty()) return;  // It has nothing to add.
  std::map<std::string, int> uses;
  for (std::size_t i = 0; i < summaries.size(); ++i) {
    Summary& summary = summaries[i];
    std::string label =
        summary.process.empty() ? "process " + std::to_string(i + 1) : summary.process;
    if (const int use = ++uses[label]; use > 1) label += " #" + std::to_string(use);
    const auto put = [&](std::string& thread) {
      const bool is_there =
          !summary.process.empty() &&
          (thread == summary.process || thread.rfind(summary.process + " / ", 0) == 0);
      if (is_there) {
        thread.replace(0, summary.process.size(), label);
      } else {
        thread = within_process(label, thread);
      }
    };
    for (ScopeStats& row : summary.rows) put(row.thread);
    for (CallNode& node : summary.tree) put(node.thread);
  }
}

}  // namespace

void edit_rows(Summary& summary, const std::function<void(ScopeStats&)>& change) {
  std::map<decltype(row_key(summary.rows[0])), const ScopeStats*> rows;
  for (const ScopeStats& row : summary.rows) {
    if (!row.async) rows.try_emplace(row_key(row), &row);
  }
  std::vector<std::pair<CallNode*, const ScopeStats*>> followers;
  for (CallNode& node : summary.tree) {
    const auto row = rows.find(row_key(node));
    if (row != rows.end()) followers.emplace_back(&node, row->second);
  }
  for (ScopeStats& row : summary.rows) change(row);
  for (const auto& [node, row] : followers) {
    node->name = row->name;
    node->function = row->function;
    node->file = row->file;
    node->line = row->line;
  }
}

void name_together(std::vector<Summary>& summaries) {
  std::vector<base::SiteName> sites;
  for (const Summary& summary : summaries) {
    for (const ScopeStats& row : summary.rows) {
      const bool by_function = !row.short_name.empty();
      sites.push_back(
          {by_function ? row.short_name : row.name, by_function, row.function, row.file, row.line});
    }
  }
  std::vector<std::string> names = distinct_names(sites);
  auto next = names.begin();
  for (Summary& summary : summaries) {
    edit_rows(summary, [&](ScopeStats& row) { row.name = std::move(*next++); });
  }
}

}  // namespace model

Summary merge(std::vector<Summary> summaries, const MergeOptions& options) {
  if (options.group_by_process) model::put_under_processes(summaries);
  model::name_together(summaries);
  Summary merged = model::SummaryMerger(summaries, options.group_by_site).take();
  if (summaries.size() == 1) merged.process = summaries[0].process;
  return merged;
}

RECFN_NAMESPACE_END
