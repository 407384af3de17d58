#include "base/allocation_counts.hpp"

#ifdef RECFN_HAS_ALLOCATION_HOOK
#include <dlfcn.h>
#endif

RECFN_BASE_BEGIN

AllocationHook find_allocation_hook() noexcept {
#ifdef RECFN_HAS_ALLOCATION_HOOK
  if (allocation_counter.load() != nullptr) return AllocationHook::counting;
  if (void* find = ::dlsym(RTLD_DEFAULT, "recfn_find_allocation_counter")) {
    const recfn_allocation_counter counter =
        reinterpret_cast<decltype(&recfn_find_allocation_counter)>(find)();
    if (counter == nullptr) return AllocationHook::bypassed;
    allocation_counter.store(counter);
    return AllocationHook::counting;
  }
  ::dlerror();  // Or the host would take the failure for its own.
  return AllocationHook::missing;
#else
  return AllocationHook::unavailable;
#endif
}

RECFN_BASE_END
