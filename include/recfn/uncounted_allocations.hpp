// Keeps the allocations of an observer or a binding out of the scopes around it.
#pragma once

#include <recfn/detail/config.hpp>

#include <cstdint>

RECFN_NAMESPACE_BEGIN

/// What the calling thread allocates while this lives counts for no scope that was open before.
/// Scopes that begin meanwhile must end before it does. It does nothing until the option
/// `allocations` has been used.
class UncountedAllocations {
 public:
  RECFN_API UncountedAllocations() noexcept;
  UncountedAllocations(const UncountedAllocations&) = delete;
  UncountedAllocations& operator=(const UncountedAllocations&) = delete;
  RECFN_API ~UncountedAllocations();

 private:
  std::uint64_t allocations_ = 0;
  std::uint64_t bytes_ = 0;
  bool is_counting_ = false;
};

RECFN_NAMESPACE_END
