// Listens for signals beside the host's own handlers, and gives threads a stack to hear of their
// own stack's overflow on.
#pragma once

#include <recfn/detail/config.hpp>

#include <chrono>
#include <csignal>

#include "base/system.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {

#ifdef RECFN_ON_WINDOWS
inline constexpr bool has_signals = false;
inline constexpr int crash_signals[] = {SIGSEGV};
inline constexpr int spare_signal = 0;
#else
inline constexpr bool has_signals = true;
inline constexpr int crash_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
inline constexpr int spare_signal = SIGUSR2;
#endif
/// After one of crash_signals that is certain to be fatal, the process is dead within this time.
inline constexpr std::chrono::seconds longest_crash{5};
/// Above the number of every signal.
inline constexpr int signal_limit = NSIG;

/// Whether a program may catch it and carry on.
bool is_ordinary_signal(int signal) noexcept;

/// Whether it is how users and service managers end a program.
bool asks_to_end(int signal) noexcept;

/// Such as "SIGSEGV", or null for a signal without a common name. Async-signal-safe.
const char* signal_name(int signal) noexcept;

/// While it lives, calls a function inside the handler of a signal, with other signals blocked.
/// Then the earlier handler runs, if there was one. After an ordinary signal the program goes on.
/// After one of crash_signals it goes on as it would have: only if it ignores the signal, or has a
/// handler that returns from one that was sent or mends a fault.
/// An earlier handler with SA_RESETHAND still leaves the default action behind.
class SignalListener {
 public:
  /// If `fatal`, the process will die of the signal, and as a rule its other threads are stopped.
  using Function = void (*)(void* context, int signal, bool fatal) noexcept;

  /// Throws std::system_error.
  SignalListener(int signal, Function function, void* context);
  SignalListener(const SignalListener&) = delete;
  SignalListener& operator=(const SignalListener&) = delete;
  /// Waits for calls in flight. The last listener puts the earlier handler back, unless a later one
  /// has taken its place.
  ~SignalListener();

 private:
#ifndef RECFN_ON_WINDOWS
  static void handle(int signal, siginfo_t* info, void* registers);
#endif

  int signal_;
  Function function_;
  void* context_;
  SignalListener* next_ = nullptr;
};

/// Gives the calling thread a stack for signals until it exits, unless it has one. Keeps errno.
/// Does nothing before the first SignalListener.
void ensure_signal_stack() noexcept;

}  // namespace platform
RECFN_NAMESPACE_END
