// The option `allocations`: the calling thread's counts, which the allocation hook keeps.
#pragma once

#include <recfn/measures.hpp>

#include <vector>

#include "base/allocation_counts.hpp"

RECFN_NAMESPACE_BEGIN
namespace measures {

/// Throws std::invalid_argument, which says what to do, if nothing counts allocations.
std::vector<Measure> prepare_allocations();

/// After prepare_allocations().
inline recfn_allocation_counts& thread_allocations() noexcept {
  return *base::allocation_counter.load(std::memory_order_relaxed)();
}

}  // namespace measures
RECFN_NAMESPACE_END
