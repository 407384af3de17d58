// Asks the unwinder how the calling thread came to be here. Not for guards.
#pragma once

#include <recfn/detail/config.hpp>

RECFN_NAMESPACE_BEGIN
namespace platform {

bool in_signal_handler() noexcept;

/// Whether the library came with the program, rather than by dlopen.
bool was_loaded_before_main() noexcept;

/// For a fork hook: whether the fork is that of the C library's daemon().
bool in_daemon_call() noexcept;

}  // namespace platform
RECFN_NAMESPACE_END
