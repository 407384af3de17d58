// Sorts and limits rows and trees.
#include "formats/listing.hpp"

#include <algorithm>
#include <numeric>
#include <queue>
#include <tuple>

#include "model/checked.hpp"
#include "model/measures.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {
namespace {

/// Items whose self time is not known rank below zero, in the order of their totals.
template <class Item>
double self_figure(const Item& item) {
  return item.self ? figure(*item.self) : -1 / (1 + std::max(0.0, figure(item.total)));
}

double sort_figure(const ScopeStats& row, SortBy column) {
  switch (column) {
    case SortBy::name:
      break;
    case SortBy::calls:
      return static_cast<double>(row.calls);
    case SortBy::total:
      return figure(row.total);
    case SortBy::self:
      return self_figure(row);
    case SortBy::mean:
      return figure(row.mean());
    case SortBy::min:
      return figure(row.min);
    case SortBy::p50:
      return figure(row.quantile(0.5));
    case SortBy::p90:
      return figure(row.quantile(0.9));
    case SortBy::p99:
      return figure(row.quantile(0.99));
    case SortBy::max:
      return figure(row.max);
  }
  return 0;
}

double sort_figure(const CallNode& node, SortBy column) {
  switch (column) {
    case SortBy::name:
      return 0;
    case SortBy::calls:
      return static_cast<double>(node.calls);
    case SortBy::total:
      return figure(node.total);
    case SortBy::self:
      return self_figure(node);
    default:
      return figure(mean_of(node));
  }
}

/// Items that lack the measure rank below zero.
template <class Item>
double sort_figure(const Item& item, const TableOptions& options) {
  if (!options.sort_measure) return sort_figure(item, options.sort_by);
  const auto amount =
      model::amount_in(item.measures, *options.sort_measure, options.sort_by == SortBy::self);
  return amount ? static_cast<double>(*amount) : -1 / (1 + std::max(0.0, figure(item.total)));
}

/// The indices of all items, best first.
template <class Item>
std::vector<std::size_t> ranked(const std::vector<Item>& items, const TableOptions& options) {
  std::vector<double> figures;
  figures.reserve(items.size());
  for (const Item& item : items) figures.push_back(sort_figure(item, options));
  std::vector<std::size_t> order(items.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    return std::tie(figures[b], items[a].name, a) < std::tie(figures[a], items[b].name, b);
  });
  if (options.reverse) std::reverse(order.begin(), order.end());
  return order;
}

std::size_t limited(std::size_t count, const TableOptions& options) {
  return options.limit == 0 ? count : std::min(count, options.limit);
}

}  // namespace

std::vector<const ScopeStats*> list_rows(const Summary& summary, const TableOptions& options) {
  std::vector<const ScopeStats*> rows;
  for (const std::size_t index : ranked(summary.rows, options)) {
    rows.push_back(&summary.rows[index]);
  }
  rows.resize(limited(rows.size(), options));
  return rows;
}

std::vector<TreeLine> list_tree(const Summary& summary, const TableOptions& options) {
  const std::vector<CallNode>& tree = summary.tree;
  const std::vector<std::size_t> by_rank = ranked(tree, options);

  // For each node, and last for the root of roots, the children's ranks in ascending order.
  std::vector<std::vector<std::size_t>> children(tree.size() + 1);
  for (std::size_t rank = 0; rank < tree.size(); ++rank) {
    const std::size_t parent = tree[by_rank[rank]].parent;
    children[parent < by_rank[rank] ? parent : tree.size()].push_back(rank);
  }

  std::vector<bool> kept(tree.size());
  std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>> candidates(
      children.back().begin(), children.back().end());
  for (std::size_t room = limited(tree.size(), options); room > 0; --room) {
    const std::size_t rank = candidates.top();
    candidates.pop();
    kept[rank] = true;
    for (const std::size_t child : children[by_rank[rank]]) candidates.push(child);
  }

  // Without recursion, since the tree is as deep as the program's own stack was.
  std::vector<TreeLine> lines;
  std::vector<TreeLine> pending;
  const auto push_children = [&](std::size_t index, std::size_t depth, std::size_t line) {
    for (auto rank = children[index].rbegin(); rank != children[index].rend(); ++rank) {
      if (kept[*rank]) pending.push_back({&tree[by_rank[*rank]], depth, line});
    }
  };
  push_children(tree.size(), 0, 0);
  while (!pending.empty()) {
    const TreeLine line = lines.emplace_back(pending.back());
    pending.pop_back();
    push_children(static_cast<std::size_t>(line.node - tree.data()), line.depth + 1,
                  lines.size() - 1);
  }
  return lines;
}

std::chrono::nanoseconds mean_of(const CallNode& node) {
  if (node.calls == 0) return {};
  return model::rounded_time(figure(node.total) / static_cast<double>(node.calls));
}

}  // namespace formats
RECFN_NAMESPACE_END
