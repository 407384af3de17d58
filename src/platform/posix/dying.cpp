#include "platform/posix/dying.hpp"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

#include "platform/process.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {
namespace {

std::atomic<int> fatal_signal{0};

void set_action(int signal, void (*handler)(int)) noexcept {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = SA_ONSTACK;
  ::sigaction(signal, &action, nullptr);
}

void unblock(int signal) noexcept {
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, signal);
  ::pthread_sigmask(SIG_UNBLOCK, &one, nullptr);
}

}  // namespace

// A process that is dying has no more need of its alarm.
bool begin_dying(int signal, std::chrono::nanoseconds limit) noexcept {
  if (dying_process.exchange(process_id()) == process_id()) return false;
  fatal_signal.store(signal);
  // To ignore it discards one of the host's that is pending.
  set_action(SIGALRM, SIG_IGN);
  ::alarm(static_cast<unsigned>(std::chrono::ceil<std::chrono::seconds>(limit).count()));
  set_action(SIGALRM, [](int) { die_now(fatal_signal.load()); });
  unblock(SIGALRM);
  return true;
}

void stop_other_threads() noexcept {}

void restore_default_action(int signal) noexcept { set_action(signal, SIG_DFL); }

void die_now(int signal) noexcept {
  restore_default_action(signal);
  unblock(signal);
  ::raise(signal);
}

}  // namespace platform
RECFN_NAMESPACE_END
