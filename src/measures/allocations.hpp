// The option `allocations`: the calling thread's counts, which the allocation hook keeps.
#pragma once

#include <recfn/measures.hpp>

#include <stdexcept>
#include <vector>

#include "base/allocation_counts.hpp"

RECFN_NAMESPACE_BEGIN
namespace measures {

/// Throws std::invalid_argument, which says what to do, if nothing counts allocations.
inline std::vector<Measure> prepare_allocations() {
  switch (base::find_allocation_hook()) {
    case base::AllocationHook::missing:
      throw std::invalid_argument(
          "recfn: counting allocations needs the allocation hook; start the program with "
          "`recfn run --allocations`, or link it with recfn::allocations");
    case base::AllocationHook::bypassed:
      throw std::invalid_argument(
          "recfn: cannot count allocations, since another malloc comes before the allocation "
          "hook; link the allocator as a shared library, and after recfn::allocations");
    case base::AllocationHook::counting:
      break;
  }
  return {Measure::allocations, Measure::allocated_bytes};
}

/// After prepare_allocations().
RECFN_DETAIL_INLINE recfn_allocation_counts read_allocations() noexcept {
  return *base::allocation_counter.load(std::memory_order_relaxed)();
}

}  // namespace measures
RECFN_NAMESPACE_END
