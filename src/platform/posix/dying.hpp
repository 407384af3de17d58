// For the time between a fatal signal and the death of the process. All of it is async-signal-safe.
#pragma once

#include <recfn/detail/config.hpp>

#include <atomic>
#include <chrono>
#include <cstdint>

RECFN_NAMESPACE_BEGIN
namespace platform {

/// The id of this process, once it has begun to die.
inline std::atomic<std::uint32_t> dying_process{0};

/// From now on the process dies of this signal within `limit`, wherever it is stuck. The signal
/// must have a handler. False, with no effect, if the process is dying already.
bool begin_dying(int signal, std::chrono::nanoseconds limit) noexcept;

/// After begin_dying(): the other threads would be dead by now, and so must do nothing more. It
/// reaches them even if they block all signals; but only on Linux.
void stop_other_threads() noexcept;

/// Gives a signal its default action, whatever stands in for sigaction().
void restore_default_action(int signal) noexcept;

/// Returns only in process 1, which the kernel shields from signals that it has no handler for.
void die_now(int signal) noexcept;

}  // namespace platform
RECFN_NAMESPACE_END
