// The way to the allocation hook, which is a library of its own and may not be in the process.
#pragma once

#include <atomic>
#include <cstdint>

#include "base/system.hpp"

#if defined(RECFN_ON_LINUX) && defined(__GLIBC__)
#define RECFN_HAS_ALLOCATION_HOOK 1
#endif

extern "C" {

/// One thread's, since it began.
struct recfn_allocation_counts {
  std::uint64_t allocations;
  std::uint64_t bytes;
};

/// Gives those of the calling thread. Async-signal-safe.
using recfn_allocation_counter = recfn_allocation_counts* (*)();

/// The hook's one export. Null if the program's calls of malloc do not reach the hook.
RECFN_API recfn_allocation_counter recfn_find_allocation_counter();
}

RECFN_BASE_BEGIN

enum class AllocationHook : std::uint8_t { unavailable, missing, bypassed, counting };

/// Set for good once find_allocation_hook() has given `counting`.
inline std::atomic<recfn_allocation_counter> allocation_counter{nullptr};

AllocationHook find_allocation_hook() noexcept;

RECFN_BASE_END
