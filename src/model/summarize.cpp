// One pass over a Trace that applies the rules in summary.hpp.
#include <recfn/summary.hpp>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "base/text.hpp"
#include "model/checked.hpp"
#include "model/input_text.hpp"
#include "model/measure_tally.hpp"
#include "model/merging.hpp"
#include "model/names.hpp"
#include "model/tally.hpp"

RECFN_NAMESPACE_BEGIN
namespace model {
namespace {

std::string thread_label(const Trace& trace, std::size_t slot) {
  if (slot == trace.threads.size()) return unknown_name;
  const Trace::Thread& thread = trace.threads[slot];
  return (thread.name.empty() ? "thread" : thread.name) + " (" + std::to_string(thread.id) + ")";
}

/// An index of `processes`, or the number of them for the trace's own.
std::size_t process_slot(const Trace& trace, std::size_t thread) {
  const std::size_t count = trace.processes.size();
  return thread < trace.threads.size() ? std::min<std::size_t>(trace.threads[thread].process, count)
                                       : count;
}

std::string process_label_at(const Trace& trace, std::size_t slot) {
  if (slot == trace.processes.size()) return process_label(trace.process_name, trace.process_id);
  const Trace::Process& process = trace.processes[slot];
  const auto twins = std::count_if(trace.processes.data(), &process, [&](const auto& other) {
    return other.id == process.id && other.name == process.name;
  });
  return process_label(process.name, process.id) +
         (twins == 0 ? "" : " #" + std::to_string(twins + 1));
}

class Summarizer {
 public:
  Summarizer(const Trace& trace, const SummaryOptions& options)
      : trace_(trace),
        options_(options),
        names_(distinct_names(trace)),
        last_rows_(trace.sites.size() + 1) {
    if (!trace.measures.empty()) measures_.emplace(trace);
    for (std::size_t i = 0; i < trace.sites.size(); ++i) {
      const Trace::Site& site = trace.sites[i];
      if (site.throttled || site.muted) throttled_names_[name_key(i)] |= site.muted;
    }
  }

  Summary run() && {
    for (std::size_t thread = 0; thread < trace_.threads.size(); ++thread) {
      if (trace_.parents_hidden) {
        for (const Trace::Scope& scope : trace_.threads[thread].scopes) {
          const std::uint32_t row = count(scope, thread, false);
          if (measures_) measures_->add_flat(scope, row);
        }
      } else {
        count_nested(thread);
      }
    }
    for (const Trace::AsyncScope& scope : trace_.async_scopes) {
      count(scope, thread_slot(trace_, scope.begin_thread), true);
    }
    return finish();
  }

 private:
  struct OpenCall {
    std::size_t index;
    /// The place in `open_` of the nearest call, itself included, that is not throttled; or none.
    std::uint32_t measured;
    std::uint32_t row;
    std::uint32_t node;
    std::int64_t begin;
    std::int64_t end;
    std::int64_t self;
    double weight;
    bool children_lost;
  };

  /// The row that a site had last, which holds for as long as its group stays the same.
  struct LastRow {
    std::size_t group = ~std::size_t{0};
    std::uint32_t row = 0;
  };

  std::size_t group_of(std::size_t thread) const {
    if (options_.group_by_thread) return thread;
    return options_.group_by_process ? process_slot(trace_, thread) : 0;
  }

  /// What the sites of one row have in common.
  std::string name_key(std::size_t slot) const {
    std::string key = std::to_string(names_[slot].size()) + ' ' + names_[slot];
    const Trace::Site& site = site_at(trace_, slot);
    if (!options_.group_by_site) return key;
    return key + std::to_string(site.line) + ' ' + std::to_string(site.file.size()) + ' ' +
           site.file;
  }

  /// Counts what needs no parent, and returns the scope's row.
  template <class AnyScope>
  std::uint32_t count(const AnyScope& scope, std::size_t thread, bool async) {
    const std::size_t site = site_slot(trace_, scope.site);
    const Trace::Arguments* arguments =
        options_.group_by_inputs ? arguments_at(trace_, scope.arguments) : nullptr;
    std::uint32_t row = 0;
    if (arguments != nullptr) {
      row = find_row(site, thread, async, arguments);
    } else {
      const std::size_t group = 2 * group_of(thread) + (async ? 1 : 0);
      LastRow& last = last_rows_[site];
      if (last.group != group) last = {group, find_row(site, thread, async, nullptr)};
      row = last.row;
    }
    tallies_[row].add_call(checked_time(scope.duration), checked_weight(scope.weight),
                           scope.unfinished,
                           async || is_throttled_[row] != 0 ? VarianceTerms::drawn_alone : roots_);
    return row;
  }

  RECFN_DETAIL_NOINLINE std::uint32_t find_row(std::size_t site_index, std::size_t thread,
                                               bool async, const Trace::Arguments* arguments) {
    const Trace::Site& site = site_at(trace_, site_index);
    key_ = async ? 'a' : 's';
    base::append_number(key_, group_of(thread));
    key_ += ' ';
    const std::string name = name_key(site_index);
    key_ += name;
    const std::size_t inputs_start = key_.size();
    if (arguments != nullptr) append_inputs(key_, arguments->inputs);

    const auto [entry, added] =
        rows_by_key_.try_emplace(key_, static_cast<std::uint32_t>(tallies_.size()));
    if (added) {
      tallies_.emplace_back();
      ScopeStats& row = summary_.rows.emplace_back();
      row.name = names_[site_index];
      if (site.named_by_function) row.short_name = site.name;
      row.category = site.category;
      row.inputs = key_.substr(inputs_start);
      row.async = async;
      const auto throttled = throttled_names_.find(name);
      is_throttled_.push_back(throttled != throttled_names_.end() ? 1 : 0);
      row.muted = is_throttled_.back() && throttled->second;
      if (options_.group_by_thread) row.thread = thread_label(trace_, thread);
      if (options_.group_by_process)
        row.thread =
            within_process(process_label_at(trace_, process_slot(trace_, thread)), row.thread);
    }
    ScopeStats& row = summary_.rows[entry->second];
    if (row.category != site.category) row.category.clear();
    if (added || place_rank(site.file, site.line) < place_rank(row.file, row.line)) {
      row.function = site.signature.empty() ? site.function : site.signature;
      row.file = site.file;
      row.line = site.line;
    }
    return entry->second;
  }

  void count_nested(std::size_t thread) {
    const std::vector<Trace::Scope>& scopes = trace_.threads[thread].scopes;
    for (std::size_t index = 0; index < scopes.size(); ++index) {
      const Trace::Scope& scope = scopes[index];
      while (!open_.empty() && open_.back().index != scope.parent) close_innermost();
      if (open_.empty()) ++roots_;

      const std::uint32_t row = count(scope, thread, false);
      const std::uint32_t above = open_.empty() ? CallNode::none : open_.back().measured;
      if (RECFN_DETAIL_UNLIKELY(is_throttled_[row] != 0)) {
        if (above != CallNode::none) {
          throttled_time_[{open_[above].node, row}] +=
              static_cast<double>(checked_time(scope.duration)) * checked_weight(scope.weight);
        }
        if (measures_) measures_->add_flat(scope, row);
        open_.push_back({index, above, row, CallNode::none, 0, 0, 0, 0, false});
        continue;
      }
      const std::int64_t begin = checked_time(scope.begin);
      const std::int64_t duration = checked_time(scope.duration);
      const std::int64_t end = begin + duration;
      const double weight = checked_weight(scope.weight);
      const bool outermost = tallies_[row].add_if_outermost(thread, begin, end, weight);
      if (RECFN_DETAIL_UNLIKELY(measures_))
        measures_->open(scope, outermost, above != CallNode::none && end <= open_[above].end);

      std::uint32_t parent_node = CallNode::none;
      if (above != CallNode::none) {
        OpenCall& parent = open_[above];
        const std::int64_t overlap = std::min(end, parent.end) - std::max(begin, parent.begin);
        parent.self -= std::clamp<std::int64_t>(overlap, 0, parent.self);
        parent_node = parent.node;
      }
      const std::uint32_t node_index = tree_.child(parent_node, row);
      TreeTally::Node& node = tree_[node_index];
      node.calls += weight;
      node.total += static_cast<double>(duration) * weight;
      node.estimated |= weight != 1;
      // Built in place: a copy would read the fields back before their stores have finished.
      const auto place = static_cast<std::uint32_t>(open_.size());
      open_.emplace_back() = {index, place,    row,    node_index,         begin,
                              end,   duration, weight, scope.children_lost};
    }
    while (!open_.empty()) close_innermost();
  }

  void close_innermost() {
    const OpenCall& call = open_.back();
    const double self = static_cast<double>(call.self) * call.weight;
    tallies_[call.row].add_self(self, call.children_lost);
    if (call.node != CallNode::none) {
      tree_[call.node].self.add(self, call.children_lost);
      if (RECFN_DETAIL_UNLIKELY(measures_)) measures_->close(call.row, call.node, call.self);
    }
    open_.pop_back();
  }

  Summary finish() {
    std::vector<double> excess(tallies_.size());
    for (const auto& [key, time] : throttled_time_) {
      excess[key.second] += std::max(time - tree_[key.first].total, 0.0);
    }
    for (std::size_t i = 0; i < tallies_.size(); ++i) {
      ScopeStats& row = summary_.rows[i];
      tallies_[i].fill(row, !row.async && !trace_.parents_hidden && is_throttled_[i] == 0);
      row.estimated = row.estimated || is_throttled_[i] != 0;
      if (is_throttled_[i] != 0 && !row.async && trace_.duration.count() > 0) {
        const double time_of_threads = static_cast<double>(checked_time(trace_.duration)) *
                                       static_cast<double>(trace_.threads.size());
        excess[i] = std::max(excess[i], static_cast<double>(row.total.count()) - time_of_threads);
      }
      settle_estimate(row, tallies_[i].variance(), excess[i]);
      if (!measures_ || row.async) continue;
      measures_->of_row(i).limit_wall_time(row.total);
      row.measures = measures_->of_row(i).to_stats(trace_.measures, row.self.has_value());
    }
    summary_.tree.reserve(tree_.nodes().size());
    for (const TreeTally::Node& node : tree_.nodes()) {
      CallNode& added = summary_.tree.emplace_back(node_of(summary_.rows[node.row], node.parent));
      added.estimated = node.estimated;
      added.calls = static_cast<std::uint64_t>(rounded(node.calls));
      added.total = rounded_time(node.total);
      added.self = node.self.if_known();
      if (!measures_) continue;
      added.measures = measures_->of_node(summary_.tree.size() - 1)
                           .to_stats(trace_.measures, added.self.has_value());
    }
    summary_.duration = std::chrono::nanoseconds(checked_time(trace_.duration));
    summary_.min_duration = std::chrono::nanoseconds(checked_time(trace_.min_duration));
    summary_.overhead =
        trace_.overhead.count() > 0
            ? trace_.overhead
            : rounded_time(trace_.scope_cost.count() * static_cast<double>(trace_.size()));
    summary_.dropped = trace_.dropped();
    summary_.dropped_events = trace_.lost.events;
    summary_.dropped_arguments = trace_.lost.arguments;
    if (trace_.processes.size() == 1 || (trace_.processes.empty() && trace_.process_id != 0))
      summary_.process = process_label_at(trace_, 0);
    summary_.sort();
    return std::move(summary_);
  }

  const Trace& trace_;
  const SummaryOptions options_;
  const std::vector<std::string> names_;  // by site
  Summary summary_;
  std::vector<RowTally> tallies_;                          // parallel to summary_.rows
  std::vector<char> is_throttled_;                         // likewise
  std::unordered_map<std::string, bool> throttled_names_;  // to whether it was muted
  /// By the nearest measured node around it, and its row.
  std::map<std::pair<std::uint32_t, std::uint32_t>, double> throttled_time_;
  std::uint64_t roots_ = VarianceTerms::drawn_alone;
  TreeTally tree_;
  std::optional<MeasureTally> measures_;
  std::vector<OpenCall> open_;
  std::vector<LastRow> last_rows_;  // by site
  std::unordered_map<std::string, std::uint32_t> rows_by_key_;
  std::string key_;  // kept for its capacity
};

}  // namespace
}  // namespace model

Summary summarize(const Trace& trace, const SummaryOptions& options) {
  return model::Summarizer(trace, options).run();
}

RECFN_NAMESPACE_END
