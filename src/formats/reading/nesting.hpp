// Files for viewers have only times. These functions find the parents and the arrows in them.
#pragma once

#include <recfn/trace.hpp>

#include <vector>

#include "formats/reading/refusal.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {

/// Puts a thread's scopes in the order of their begins, the longest first.
void sort_scopes(std::vector<Trace::Scope>& scopes);

/// Makes each of the sorted scopes a child of the innermost one that is running when it begins.
void nest_scopes(std::vector<Trace::Scope>& scopes);

/// One of the places that a chain of arrows passes through.
struct FlowPoint {
  enum class Role : std::uint8_t { start, step, finish };

  std::uint64_t chain = 0;
  std::chrono::nanoseconds time{};
  std::uint32_t thread = 0;
  Role role = Role::start;
  /// It means the next scope to begin, and not the one that is running.
  bool at_next_scope = false;
  std::uint32_t scope = Trace::none;
};

/// Adds the flows between the trace's sorted scopes. A point that is in none counts as lost.
void link_flows(std::vector<FlowPoint>& points, Trace& trace, MemoryAllowance& memory);

}  // namespace formats
RECFN_NAMESPACE_END
