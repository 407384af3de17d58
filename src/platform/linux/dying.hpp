// What Linux adds to posix/dying.hpp. All of it is async-signal-safe.
#pragma once

#include "platform/posix/dying.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {

/// After stop_other_threads(); but not those whose calls the stop has made fail.
void resume_other_threads() noexcept;

/// For a handler's third argument: whether a system call fails with EINTR when it returns. The host
/// would have been dead instead, and is not ready for that.
bool has_failed_a_call(const void* registers) noexcept;

/// Sends the process a signal whose si_code is SI_TIMER.
void send_signal_after(int signal, std::chrono::nanoseconds delay) noexcept;

/// Inside a handler of SIGINT, SIGTERM or SIGHUP: waits for another, and gives its number or 0.
int wait_for_end_signal(std::chrono::nanoseconds timeout) noexcept;

}  // namespace platform
RECFN_NAMESPACE_END
