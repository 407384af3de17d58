#include "formats/reading/nesting.hpp"

#include <algorithm>
#include <tuple>

RECFN_NAMESPACE_BEGIN
namespace formats {
namespace {

void find_scopes_of(std::vector<FlowPoint>& points, const Trace& trace) {
  std::stable_sort(points.begin(), points.end(), [](const FlowPoint& a, const FlowPoint& b) {
    return std::tie(a.thread, a.time) < std::tie(b.thread, b.time);
  });
  std::vector<std::uint32_t> begun;
  for (auto point = points.begin(); point != points.end();) {
    const std::uint32_t thread = point->thread;
    const std::vector<Trace::Scope>& scopes = trace.threads[thread].scopes;
    std::uint32_t before = 0;
    std::uint32_t up_to = 0;
    begun.clear();
    for (; point != points.end() && point->thread == thread; ++point) {
      while (before < scopes.size() && scopes[before].begin < point->time) ++before;
      while (up_to < scopes.size() && scopes[up_to].begin <= point->time) begun.push_back(up_to++);
      while (!begun.empty() && scopes[begun.back()].end() < point->time) begun.pop_back();
      if (point->at_next_scope) {
        if (before < scopes.size()) point->scope = before;
      } else if (!begun.empty()) {
        point->scope = begun.back();
      }
    }
  }
}

}  // namespace

void sort_scopes(std::vector<Trace::Scope>& scopes) {
  using Scope = Trace::Scope;
  const auto outer = [](const Scope& a, const Scope& b) {
    return a.begin < b.begin || (a.begin == b.begin && a.duration > b.duration);
  };
  if (std::is_sorted(scopes.begin(), scopes.end(), outer)) return;
  // Where scopes were written as they ended, the later of two with the same times is the parent.
  if (std::is_sorted(scopes.begin(), scopes.end(),
                     [](const Scope& a, const Scope& b) { return a.end() < b.end(); })) {
    std::reverse(scopes.begin(), scopes.end());
  }
  std::stable_sort(scopes.begin(), scopes.end(), outer);
}

void nest_scopes(std::vector<Trace::Scope>& scopes) {
  std::uint32_t open = Trace::none;
  for (std::uint32_t index = 0; index < scopes.size(); ++index) {
    Trace::Scope& scope = scopes[index];
    while (open != Trace::none && scopes[open].end() <= scope.begin) open = scopes[open].parent;
    scope.parent = open;
    scope.depth = open == Trace::none ? 0 : scopes[open].depth + 1;
    open = index;
  }
}

void link_flows(std::vector<FlowPoint>& points, Trace& trace, MemoryAllowance& memory) {
  find_scopes_of(points, trace);
  std::stable_sort(points.begin(), points.end(), [](const FlowPoint& a, const FlowPoint& b) {
    return std::tie(a.chain, a.time, a.role) < std::tie(b.chain, b.time, b.role);
  });
  bool arrived = false;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const FlowPoint& from = points[i];
    const FlowPoint* to = i + 1 < points.size() ? &points[i + 1] : nullptr;
    const bool leaves =
        to != nullptr && to->chain == from.chain && from.role != FlowPoint::Role::finish &&
        to->role != FlowPoint::Role::start && from.scope != Trace::none && to->scope != Trace::none;
    if (leaves) memory.append(trace.flows, {from.thread, from.scope, to->thread, to->scope});
    if (!leaves && !arrived) ++trace.lost.events;
    arrived = leaves;
  }
}

}  // namespace formats
RECFN_NAMESPACE_END
