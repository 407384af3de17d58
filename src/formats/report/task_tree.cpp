// Counts as `summarize` does, except that a task leaves the scopes that it ran inside and joins the
// scope that submitted it. It takes nothing from that scope's self time, as it ran elsewhere.
#include "formats/report/task_tree.hpp"

#include <algorithm>
#include <utility>

#include "formats/listing.hpp"
#include "formats/report/json_list.hpp"
#include "model/tally.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats::report {
namespace {

/// A thread, and an index of its scopes.
using ScopeId = std::pair<std::uint32_t, std::uint32_t>;

struct SubmittedTask {
  ScopeId scope;
  ScopeId submitter;
  /// The index after its last descendant.
  std::uint32_t end = 0;
  bool counted = false;
};

/// In the order of their scopes. Of several flows to one scope, the first counts.
std::vector<SubmittedTask> find_tasks(const Trace& trace) {
  const auto exists = [&](ScopeId id) {
    return id.first < trace.threads.size() && id.second < trace.threads[id.first].scopes.size();
  };
  std::vector<SubmittedTask> tasks;
  for (const Trace::Flow& flow : trace.flows) {
    const SubmittedTask task{{flow.to_thread, flow.to_scope}, {flow.from_thread, flow.from_scope}};
    if (exists(task.scope) && exists(task.submitter)) tasks.push_back(task);
  }
  std::stable_sort(tasks.begin(), tasks.end(), [](auto& a, auto& b) { return a.scope < b.scope; });
  const auto same_scope = [](auto& a, auto& b) { return a.scope == b.scope; };
  tasks.erase(std::unique(tasks.begin(), tasks.end(), same_scope), tasks.end());

  for (auto next = tasks.begin(); next != tasks.end();) {
    const std::uint32_t thread = next->scope.first;
    const std::vector<Trace::Scope>& scopes = trace.threads[thread].scopes;
    std::vector<std::pair<std::uint32_t, SubmittedTask*>> open;
    for (std::uint32_t index = 0; index <= scopes.size(); ++index) {
      const std::uint32_t parent = index < scopes.size() ? scopes[index].parent : Trace::none;
      for (; !open.empty() && open.back().first != parent; open.pop_back()) {
        if (open.back().second != nullptr) open.back().second->end = index;
      }
      const bool is_task = next != tasks.end() && next->scope == ScopeId(thread, index);
      open.emplace_back(index, is_task ? &*next++ : nullptr);
    }
  }
  return tasks;
}

class TaskTree {
 public:
  TaskTree(const Trace& trace, const RowIndex& rows, std::vector<SubmittedTask> tasks)
      : trace_(trace), rows_(rows), tasks_(std::move(tasks)) {
    for (SubmittedTask& task : tasks_) by_submitter_.push_back(&task);
    std::stable_sort(by_submitter_.begin(), by_submitter_.end(),
                     [](auto* a, auto* b) { return a->submitter < b->submitter; });

    for (std::uint32_t thread = 0; thread < trace.threads.size(); ++thread) {
      count({thread, 0}, trace.threads[thread].scopes.size(), CallNode::none, false);
    }
    count_submitted();
    // What is left are tasks that claim to have submitted each other.
    for (SubmittedTask& task : tasks_) {
      submitted_.emplace_back(&task, CallNode::none);
      count_submitted();
    }
  }

  /// A node is `[row, parent, calls, total, self, estimated, task]`.
  std::string json(std::size_t limit) const {
    const std::vector<model::TreeTally::Node>& nodes = tree_.nodes();
    // Nodes rank by all that is under them, so that a short submitter of long tasks is kept.
    Summary ranking;
    ranking.tree.resize(nodes.size());
    std::vector<double> below(nodes.size());
    for (std::size_t i = nodes.size(); i-- > 0;) {
      const double size = std::max(nodes[i].total, below[i]);
      ranking.tree[i].parent = nodes[i].parent;
      ranking.tree[i].total = model::rounded_time(size);
      if (nodes[i].parent != CallNode::none) below[nodes[i].parent] += size;
    }
    TableOptions options;
    options.limit = limit;

    std::string out = "{\"node_count\":" + std::to_string(nodes.size()) + ",\"nodes\":[";
    for (const TreeLine& line : list_tree(ranking, options)) {
      const auto index = static_cast<std::size_t>(line.node - ranking.tree.data());
      const model::TreeTally::Node& node = nodes[index];
      rows_.append_reference(next_item(out) += '[', sites_[index], false);
      next_item(out) += line.depth == 0 ? "null" : std::to_string(line.parent);
      append_items(out, model::rounded(node.calls), model::rounded(node.total));
      const auto self = node.self.if_known();
      next_item(out) += self ? std::to_string(self->count()) : "null";
      append_items(out, node.estimated ? 1 : 0, node.row % 2);
      out += ']';
    }
    return out + "]}";
  }

 private:
  struct OpenScope {
    std::uint32_t index;
    /// The place in `open_` of the nearest scope, itself included, that is not throttled; or none.
    std::uint32_t measured;
    std::uint32_t node;
    std::int64_t self;
    /// The time of tasks that ran inside it and are counted elsewhere.
    std::int64_t moved;
  };

  void count_submitted() {
    while (!submitted_.empty()) {
      const auto [task, node] = submitted_.back();
      submitted_.pop_back();
      if (!std::exchange(task->counted, true)) count(task->scope, task->end, node, true);
    }
  }

  /// Counts the scopes from `first` up to `end` under `base`, and steps over the tasks among them.
  void count(ScopeId first, std::size_t end, std::uint32_t base, bool is_task) {
    const std::uint32_t thread = first.first;
    const std::vector<Trace::Scope>& scopes = trace_.threads[thread].scopes;
    auto inner = tasks_.begin();
    auto sent = by_submitter_.begin();
    const auto seek = [&](ScopeId id) {
      inner = std::partition_point(inner, tasks_.end(), [&](auto& t) { return t.scope < id; });
      sent = std::partition_point(sent, by_submitter_.end(),
                                  [&](auto* t) { return t->submitter < id; });
    };
    seek(first);
    if (is_task) ++inner;

    for (std::uint32_t index = first.second; index < end;) {
      const Trace::Scope& scope = scopes[index];
      while (!open_.empty() && open_.back().index != scope.parent) close_innermost(scopes);
      const std::uint32_t above = open_.empty() ? Trace::none : open_.back().measured;
      const std::uint32_t row = rows_.row_of(scope.site, false);
      const bool throttled = rows_.is_throttled(row);

      if (inner != tasks_.end() && inner->scope == ScopeId(thread, index)) {
        if (above != Trace::none) open_[above].moved += take_from(open_[above], scopes, scope);
        index = inner->end;
        seek({thread, index});
        continue;
      }
      std::uint32_t node = above == Trace::none ? base : open_[above].node;
      if (!throttled) {
        if (above != Trace::none) take_from(open_[above], scopes, scope);
        node = is_task && above == Trace::none ? task_node(base, row) : tree_.child(node, 2 * row);
        if (node == sites_.size()) sites_.push_back(scope.site);
      }
      const std::uint32_t measured = throttled ? above : static_cast<std::uint32_t>(open_.size());
      open_.push_back({index, measured, node, model::checked_time(scope.duration), 0});
      for (; sent != by_submitter_.end() && (*sent)->submitter == ScopeId(thread, index); ++sent) {
        submitted_.emplace_back(*sent, node);
      }
      ++index;
    }
    while (!open_.empty()) close_innermost(scopes);
  }

  /// Takes the time that they share from the parent's self time, and returns it.
  static std::int64_t take_from(OpenScope& parent, const std::vector<Trace::Scope>& scopes,
                                const Trace::Scope& child) {
    const auto begin = [](const Trace::Scope& s) { return model::checked_time(s.begin); };
    const auto end = [&](const Trace::Scope& s) {
      return begin(s) + model::checked_time(s.duration);
    };
    const Trace::Scope& outer = scopes[parent.index];
    const std::int64_t overlap =
        std::min(end(outer), end(child)) - std::max(begin(outer), begin(child));
    const std::int64_t shared = std::clamp<std::int64_t>(overlap, 0, parent.self);
    parent.self -= shared;
    return shared;
  }

  /// A task that is submitted from under a task of the same name joins that one's node. Otherwise a
  /// task that keeps submitting itself would add a level each time.
  std::uint32_t task_node(std::uint32_t submitter, std::uint32_t row) {
    constexpr int levels_searched = 64;
    const std::uint32_t key = 2 * row + 1;
    std::uint32_t node = submitter;
    for (int level = 0; level < levels_searched && node != CallNode::none; ++level) {
      if (tree_[node].row == key) return node;
      node = tree_[node].parent;
    }
    return tree_.child(submitter, key);
  }

  void close_innermost(const std::vector<Trace::Scope>& scopes) {
    const OpenScope call = open_.back();
    open_.pop_back();
    if (call.measured != open_.size()) return;

    const Trace::Scope& scope = scopes[call.index];
    const double weight = model::checked_weight(scope.weight);
    const std::int64_t duration = model::checked_time(scope.duration);
    const std::int64_t moved = std::min(call.moved, duration);
    model::TreeTally::Node& node = tree_[call.node];
    node.calls += weight;
    node.total += static_cast<double>(duration - moved) * weight;
    node.self.add(static_cast<double>(call.self) * weight, scope.children_lost);
    node.estimated |= weight != 1;
    if (open_.empty() || open_.back().measured == Trace::none) return;
    std::int64_t& above = open_[open_.back().measured].moved;
    above = std::min(above + moved, model::longest_time);
  }

  const Trace& trace_;
  const RowIndex& rows_;
  std::vector<SubmittedTask> tasks_;
  std::vector<SubmittedTask*> by_submitter_;
  /// Tasks still to be counted, each with the node of its submitter.
  std::vector<std::pair<SubmittedTask*, std::uint32_t>> submitted_;
  std::vector<OpenScope> open_;
  /// A node's `row` is twice the row's number, plus one for a task.
  model::TreeTally tree_;
  std::vector<std::uint32_t> sites_;  // by node
};

}  // namespace

std::string task_tree_json(const Trace& trace, const RowIndex& rows, std::size_t limit) {
  if (trace.parents_hidden) return "null";
  std::vector<SubmittedTask> tasks = find_tasks(trace);
  return tasks.empty() ? "null" : TaskTree(trace, rows, std::move(tasks)).json(limit);
}

}  // namespace formats::report
RECFN_NAMESPACE_END
