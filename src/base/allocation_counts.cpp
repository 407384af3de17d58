#include "base/allocation_counts.hpp"

#ifdef __linux__
#include <dlfcn.h>
#endif

RECFN_BASE_BEGIN

AllocationHook find_allocation_hook() noexcept {
#ifdef __linux__
  if (allocation_counter.load() != nullptr) return AllocationHook::counting;
  if (void* find = ::dlsym(RTLD_DEFAULT, "recfn_find_allocation_counter")) {
    const recfn_allocation_counter counter =
        reinterpret_cast<decltype(&recfn_find_allocation_counter)>(find)();
    if (counter == nullptr) return AllocationHook::bypassed;
    allocation_counter.store(counter);
    return AllocationHook::counting;
  }
  ::dlerror();  // Or the host would take the failure for its own.
#endif
  return AllocationHook::missing;
}

RECFN_BASE_END
