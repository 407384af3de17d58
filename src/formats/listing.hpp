// Which rows or nodes of a Summary to show, and in what order: the same for every format.
#pragma once

#include <recfn/export.hpp>

#include <vector>

RECFN_NAMESPACE_BEGIN
namespace formats {

inline double figure(std::chrono::nanoseconds time) { return static_cast<double>(time.count()); }

std::vector<const ScopeStats*> list_rows(const Summary& summary, const TableOptions& options);

struct TreeLine {
  const CallNode* node;
  std::size_t depth;
  /// An earlier index in the list; meaningless at depth 0.
  std::size_t parent;
};

/// Depth first.
std::vector<TreeLine> list_tree(const Summary& summary, const TableOptions& options);

inline bool shows_tree(const Summary& summary, const TableOptions& options) {
  return options.tree && !summary.tree.empty();
}

std::chrono::nanoseconds mean_of(const CallNode& node);

}  // namespace formats
RECFN_NAMESPACE_END
