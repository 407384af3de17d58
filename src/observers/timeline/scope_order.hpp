// Turns a thread's scopes from the order in which they ended into a tree in the order they began.
// Where times tie, depths and that order decide, so a coarse clock still gives the right tree.
#pragma once

#include <recfn/detail/config.hpp>
#include <recfn/trace.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

RECFN_NAMESPACE_BEGIN
namespace timeline {

/// Among the scopes, a mark stands for a point in time: it has a parent, but no children.
inline bool is_mark(const Trace::Scope& scope) noexcept { return scope.site == Trace::none; }

/// On entry, `depth` is Call::depth(), which may skip levels. On return the scopes are in the order
/// they began, and `parent` is the rank that each had on entry. Linear, unless guards ended out of
/// order.
inline void order_by_begin(std::vector<Trace::Scope>& scopes) {
  // Read backwards, a scope comes before its children. It is written, backwards too, once they have
  // all been, so writing never overtakes reading.
  std::vector<Trace::Scope> waiting;
  std::size_t place = scopes.size();
  for (std::size_t rank = scopes.size(); rank-- != 0;) {
    Trace::Scope scope = scopes[rank];
    scope.parent = static_cast<std::uint32_t>(rank);
    while (!waiting.empty() && (waiting.back().depth >= scope.depth ||
                                waiting.back().begin > scope.begin || is_mark(waiting.back()))) {
      scopes[--place] = waiting.back();
      waiting.pop_back();
    }
    waiting.push_back(scope);
  }
  std::copy(waiting.begin(), waiting.end(), scopes.begin());

  const auto earlier = [](const Trace::Scope& a, const Trace::Scope& b) {
    return a.begin < b.begin;
  };
  if (!std::is_sorted(scopes.begin(), scopes.end(), earlier)) {
    std::stable_sort(scopes.begin(), scopes.end(), earlier);
  }
}

/// After order_by_begin: sets `parent` and `depth`, and takes out the marks. Calls
/// `on_mark(mark, index of the next scope)` for each, with its `parent` set.
template <class OnMark>
void link_parents(std::vector<Trace::Scope>& scopes, OnMark on_mark) {
  struct Ancestor {
    std::uint32_t index;
    std::uint32_t call_depth;
    std::uint32_t rank;
  };
  std::vector<Ancestor> ancestors;
  std::uint32_t count = 0;
  for (Trace::Scope scope : scopes) {
    const Ancestor self{count, scope.depth, scope.parent};
    const auto encloses = [&](const Ancestor& other) {
      return scopes[other.index].end() > scope.begin ||
             (other.call_depth < self.call_depth && other.rank > self.rank);
    };
    while (!ancestors.empty() && !encloses(ancestors.back())) ancestors.pop_back();
    scope.parent = ancestors.empty() ? Trace::none : ancestors.back().index;
    scope.depth = static_cast<std::uint32_t>(ancestors.size());
    if (is_mark(scope)) {
      on_mark(scope, count);
    } else {
      scopes[count++] = scope;
      ancestors.push_back(self);
    }
  }
  scopes.resize(count);
}

}  // namespace timeline
RECFN_NAMESPACE_END
