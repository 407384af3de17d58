#include "measures/allocations.hpp"

#include <recfn/uncounted_allocations.hpp>

#include <stdexcept>

#include "base/unavailable.hpp"

RECFN_NAMESPACE_BEGIN

std::vector<Measure> measures::prepare_allocations() {
  switch (base::find_allocation_hook()) {
    case base::AllocationHook::unavailable:
      throw std::system_error(std::make_error_code(std::errc::function_not_supported),
                              base::allocations_unavailable);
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

UncountedAllocations::UncountedAllocations() noexcept
    : is_counting_(base::allocation_counter.load(std::memory_order_relaxed) != nullptr) {
  if (!is_counting_) return;
  allocations_ = measures::thread_allocations().allocations;
  bytes_ = measures::thread_allocations().bytes;
}

UncountedAllocations::~UncountedAllocations() {
  if (is_counting_) measures::thread_allocations() = {allocations_, bytes_};
}

RECFN_NAMESPACE_END
