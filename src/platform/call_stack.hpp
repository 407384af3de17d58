// Asks the unwinder how the calling thread came to be here. That takes microseconds.
#pragma once

#include <recfn/detail/config.hpp>

RECFN_NAMESPACE_BEGIN
namespace platform {

bool in_signal_handler() noexcept;

/// Whether a signal handler, the allocator or fork() is among the callers, so that allocating, and
/// thus starting a thread, could deadlock. An allocator that was entered through a pointer, and
/// whose entry point left no frame, is missed.
bool caller_may_hold_heap() noexcept;

/// Whether malloc is other than the C library's, and so may have guards in it.
bool has_replaced_allocator() noexcept;

/// Whether the library came with the program, rather than by dlopen.
bool was_loaded_before_main() noexcept;

/// For a fork hook: whether the fork is that of the C library's daemon().
bool in_daemon_call() noexcept;

}  // namespace platform
RECFN_NAMESPACE_END
