// The signals that users and service managers end a program with.
#pragma once

#include <recfn/detail/config.hpp>

#include <csignal>

#include "base/system.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {

inline constexpr int end_signals[] = {SIGINT, SIGTERM, SIGHUP};

using EndSignalFunction = void (*)(int signal, const siginfo_t* info,
                                   const void* registers) noexcept;

/// From now on, whenever one of them would get its default action, calls the function instead,
/// with other signals blocked. On Linux they still seem to the host to have that action. Call it
/// once.
void replace_default_of_end_signals(EndSignalFunction function) noexcept;

// The rest joins posix/end_signals.cpp and linux/signal_calls.cpp.

/// Written only while the library is loaded.
inline EndSignalFunction end_signal_function = nullptr;
void on_end_signal(int signal, siginfo_t* info, void* registers);
struct sigaction action_in_place_of_default() noexcept;

#ifdef RECFN_ON_LINUX
int next_sigaction(int signal, const struct sigaction* next, struct sigaction* earlier) noexcept;
void get_in_front_of_libc() noexcept;
#else
inline constexpr auto next_sigaction = &::sigaction;
inline void get_in_front_of_libc() noexcept {}
#endif

}  // namespace platform
RECFN_NAMESPACE_END
