// What is known of the allocator that the host, and so the library, uses.
#pragma once

#include <recfn/detail/config.hpp>

RECFN_NAMESPACE_BEGIN
namespace platform {

/// On Linux. False if malloc and operator new are surely those of the system's libraries.
bool allocator_may_have_guards() noexcept;

/// On Linux. Whether the program itself defines one of the two, and not as one of the well-known
/// allocators. It need not be made for threads.
bool has_programs_own_allocator() noexcept;

/// Whether a signal handler, the allocator or fork() is among the callers, so that allocating, and
/// thus starting a thread, could deadlock. The allocator is missed on a fiber, without unwind
/// tables, and where it was entered through a pointer and its entry point left no frame. Other
/// systems notice only the handler.
bool caller_may_hold_heap() noexcept;

}  // namespace platform
RECFN_NAMESPACE_END
