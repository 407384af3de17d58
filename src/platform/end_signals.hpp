// The signals that users and service managers end a program with: SIGINT, SIGTERM and SIGHUP.
#pragma once

#include <recfn/detail/config.hpp>

#include <chrono>

RECFN_NAMESPACE_BEGIN
namespace platform {

/// `by_timer` is for one from send_signal_after(). For `failed_a_call`, see has_failed_a_call().
using EndSignalFunction = void (*)(int signal, bool by_timer, bool failed_a_call) noexcept;

/// From now on, whenever one of them would get its default action, calls the function instead,
/// with other signals blocked. To the host they still seem to have that action. Call it once.
void replace_default_of_end_signals(EndSignalFunction function) noexcept;

/// Inside that function: waits for another of them, and gives its number or 0.
int wait_for_end_signal(std::chrono::nanoseconds timeout) noexcept;

}  // namespace platform
RECFN_NAMESPACE_END
