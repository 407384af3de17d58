// Many programs, Python among them, install their handler only if they find the default action. So
// the library stands in front of sigaction() and signal(); and of kill(), after which a thread
// expects to be dead. Until it has replaced a default, and for all other signals, they only pass
// the call on.
#include <dlfcn.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

#include "platform/linux/imports.hpp"
#include "platform/posix/end_signals.hpp"

// A static program has no next definition to look up, but has other names for these functions.
// NOLINTBEGIN(bugprone-reserved-identifier)
#ifdef __GLIBC__
#define RECFN_AS_IN_LIBC noexcept
extern "C" int __sigaction(int, const struct sigaction*, struct sigaction*) noexcept;
#else
#define RECFN_AS_IN_LIBC
// musl has it only in its archive, from which posix_spawn brings it in.
extern "C" __attribute__((weak)) int __sigaction(int, const struct sigaction*, struct sigaction*);
#endif
// NOLINTEND(bugprone-reserved-identifier)

// A sanitizer calls these functions before it is ready itself.
#define RECFN_UNSANITIZED __attribute__((no_sanitize("address", "thread", "undefined")))

RECFN_NAMESPACE_BEGIN
namespace platform {
namespace {

using Handler = void (*)(int);
using SetHandler = Handler (*)(int, Handler);

// Written only while the library is loaded.
int (*next_set_action)(int, const struct sigaction*, struct sigaction*) = &__sigaction;
#ifdef __GLIBC__
SetHandler next_signal = &::ssignal;
SetHandler next_sysv_signal = &::sysv_signal;
#else
__attribute__((used)) const auto brings_in_sigaction = &::posix_spawn;

// musl's own would take the place of the one below.
Handler signal_by_sigaction(int signal, Handler next) noexcept {
  struct sigaction action {};
  struct sigaction earlier {};
  action.sa_handler = next;
  action.sa_flags = SA_RESTART;
  return next_sigaction(signal, &action, &earlier) == 0 ? earlier.sa_handler : SIG_ERR;
}

SetHandler next_signal = &signal_by_sigaction;
SetHandler next_sysv_signal = &signal_by_sigaction;
#endif
int (*next_kill)(pid_t, int) = nullptr;
bool libc_comes_first = false;

template <class Function>
void look_up_next(const char* name, Function& next) noexcept {
  if (void* found = ::dlsym(RTLD_NEXT, name)) next = reinterpret_cast<Function>(found);
}

__attribute__((constructor(101))) void look_up_next_definitions() {
  void* const first = ::dlsym(RTLD_DEFAULT, "sigaction");
  look_up_next("sigaction", next_set_action);
  look_up_next("kill", next_kill);
  look_up_next("signal", next_signal);
  look_up_next("__sysv_signal", next_sysv_signal);
  // musl finds no next one if it comes first itself.
  if (next_set_action == nullptr)
    next_set_action = reinterpret_cast<decltype(next_set_action)>(first);
#ifdef __GLIBC__
  libc_comes_first = first == reinterpret_cast<void*>(&__sigaction);
#else
  libc_comes_first = first == reinterpret_cast<void*>(next_set_action);
#endif
  ::dlerror();  // Or the host would take a failure for its own.
}

RECFN_UNSANITIZED bool replaces_default_of(int signal) noexcept {
  return end_signal_function != nullptr &&
         (signal == SIGINT || signal == SIGTERM || signal == SIGHUP);
}

int set_action_unseen(int signal, const struct sigaction* next,
                      struct sigaction* earlier) noexcept {
  const struct sigaction ours = action_in_place_of_default();
  const int result = next_sigaction(
      signal, next != nullptr && next->sa_handler == SIG_DFL ? &ours : next, earlier);
  if (result == 0 && earlier != nullptr && earlier->sa_sigaction == &on_end_signal) *earlier = {};
  return result;
}

RECFN_UNSANITIZED Handler set_handler(SetHandler set, int signal, Handler next) noexcept {
  if (!replaces_default_of(signal)) return set(signal, next);
  const struct sigaction by_default {};
  struct sigaction earlier {};
  set_action_unseen(signal, next == SIG_DFL ? &by_default : nullptr, &earlier);
  return next != SIG_DFL && set(signal, next) == SIG_ERR ? SIG_ERR : earlier.sa_handler;
}

RECFN_UNSANITIZED int own_sigaction(int signal, const struct sigaction* next,
                                    struct sigaction* earlier) noexcept {
  return replaces_default_of(signal) ? set_action_unseen(signal, next, earlier)
                                     : next_sigaction(signal, next, earlier);
}

RECFN_UNSANITIZED Handler own_signal(int signal, Handler next) noexcept {
  return set_handler(next_signal, signal, next);
}

RECFN_UNSANITIZED Handler own_sysv_signal(int signal, Handler next) noexcept {
  return set_handler(next_sysv_signal, signal, next);
}

// The kernel would hand the signal to the main thread, and let the caller run on meanwhile.
RECFN_UNSANITIZED int own_kill(pid_t process, int signal) noexcept {
  if (replaces_default_of(signal) && process == ::getpid()) {
    struct sigaction present {};
    sigset_t blocked;
    next_sigaction(signal, nullptr, &present);
    ::pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
    if (present.sa_sigaction == &on_end_signal && sigismember(&blocked, signal) == 0)
      return ::raise(signal);
  }
  return next_kill != nullptr ? next_kill(process, signal)
                              : static_cast<int>(::syscall(SYS_kill, process, signal));
}

}  // namespace

RECFN_UNSANITIZED int next_sigaction(int signal, const struct sigaction* next,
                                     struct sigaction* earlier) noexcept {
  if (next_set_action == nullptr) look_up_next_definitions();  // For an earlier constructor.
  return next_set_action(signal, next, earlier);
}

// The C library comes first where recfn was loaded by dlopen, or for another library.
void get_in_front_of_libc() noexcept {
  if (!libc_comes_first) return;
  redirect_imports({{"sigaction", reinterpret_cast<void*>(&own_sigaction)},
                    {"signal", reinterpret_cast<void*>(&own_signal)},
                    {"__sysv_signal", reinterpret_cast<void*>(&own_sysv_signal)},
                    {"kill", reinterpret_cast<void*>(&own_kill)}});
}

}  // namespace platform
RECFN_NAMESPACE_END

// Weak, so that a program's or a sanitizer's own definitions win in a static build.
#define RECFN_IN_FRONT_OF_LIBC extern "C" RECFN_API __attribute__((weak)) RECFN_UNSANITIZED

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, bugprone-reserved-identifier)
RECFN_IN_FRONT_OF_LIBC int sigaction(int number, const struct sigaction* next,
                                     struct sigaction* earlier) RECFN_AS_IN_LIBC {
  return recfn::platform::own_sigaction(number, next, earlier);
}

RECFN_IN_FRONT_OF_LIBC sighandler_t signal(int number, sighandler_t next) RECFN_AS_IN_LIBC {
  return recfn::platform::own_signal(number, next);
}

// What signal() stands for in strict ISO C.
RECFN_IN_FRONT_OF_LIBC sighandler_t __sysv_signal(int number, sighandler_t next) RECFN_AS_IN_LIBC {
  return recfn::platform::own_sysv_signal(number, next);
}

RECFN_IN_FRONT_OF_LIBC int kill(pid_t process, int number) RECFN_AS_IN_LIBC {
  return recfn::platform::own_kill(process, number);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name, bugprone-reserved-identifier)
