// Asks the unwinder how the calling thread came to be here. That takes microseconds, and may
// take a lock.
#pragma once

#include <recfn/detail/config.hpp>

#include <cstdint>

RECFN_NAMESPACE_BEGIN
namespace platform {

bool in_signal_handler() noexcept;

/// Whether `test` takes the address of one of the nearest 128 callers.
bool is_called_from(bool (*test)(std::uintptr_t function) noexcept) noexcept;

/// Whether the library came with the program, rather than by dlopen.
bool was_loaded_before_main() noexcept;

/// For a fork hook: whether the fork is that of the C library's daemon().
bool in_daemon_call() noexcept;

}  // namespace platform
RECFN_NAMESPACE_END
