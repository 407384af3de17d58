#include "platform/linux/dying.hpp"

#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <ctime>

#include "platform/fence.hpp"
#include "platform/linux/system_file.hpp"
#include "platform/notifier.hpp"
#include "platform/posix/end_signals.hpp"
#include "platform/process.hpp"
#include "platform/thread.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {
namespace {

// The C library keeps this signal for itself, and lets no program block it. A process that is dying
// has no more need of it.
constexpr int unblockable_signal = 33;

// The kernel's form, since sigaction() refuses that signal.
struct KernelAction {
  void (*handler)(int, siginfo_t*, void*);
  unsigned long flags;
  void (*restorer)();
  std::uint64_t mask;
};

void swap_action(int signal, const KernelAction* next, KernelAction* present) noexcept {
  ::syscall(SYS_rt_sigaction, signal, next, present, sizeof(KernelAction::mask));
}

std::atomic<int> fatal_signal{0};
std::atomic<bool> others_stopped{false};
Notifier others_resumed;

void stop_or_die(int, siginfo_t* info, void* registers) {
  const std::uint64_t mask = std::uint64_t{1} << (unblockable_signal - 1);
  while (info->si_code != SI_TIMER && has_failed_a_call(registers)) {
    ::syscall(SYS_rt_sigtimedwait, &mask, info, nullptr, sizeof mask);
  }
  if (info->si_code == SI_TIMER) return die_now(fatal_signal.load());
  for (std::uint32_t seen = others_resumed.count(); others_stopped.load();
       seen = others_resumed.count()) {
    others_resumed.wait(seen);
  }
}

}  // namespace

bool begin_dying(int signal, std::chrono::nanoseconds limit) noexcept {
  if (dying_process.exchange(process_id()) == process_id()) return false;
  fatal_signal.store(signal);
  // The signal's own action has the way back from a handler, which only the C library knows.
  KernelAction action{};
  swap_action(signal, nullptr, &action);
  action.handler = &stop_or_die;
  action.flags &= ~static_cast<unsigned long>(SA_RESETHAND | SA_NODEFER);
  action.flags |= SA_SIGINFO | SA_RESTART | SA_ONSTACK;
  action.mask = ~std::uint64_t{0};
  swap_action(unblockable_signal, &action, nullptr);
  send_signal_after(unblockable_signal, limit);
  return true;
}

void stop_other_threads() noexcept {
  if (under_tsan) return;  // Its own thread cannot run a handler that it has instrumented.
  others_stopped.store(true);
  const std::uint32_t self = thread_id();
  const auto stop = [&](std::uint32_t id) {
    if (id != self) ::syscall(SYS_tgkill, process_id(), id, unblockable_signal);
    return false;
  };
  stop(process_id());  // The one most likely to end the process, and known even without /proc.
  // Twice, for the threads that were started during the first round.
  for (int round = 0; round < 2; ++round) any_os_thread(stop);
}

void resume_other_threads() noexcept {
  others_stopped.store(false);
  others_resumed.notify();
}

bool has_failed_a_call(const void* registers) noexcept {
  if (registers == nullptr) return false;
  [[maybe_unused]] const mcontext_t& machine =
      static_cast<const ucontext_t*>(registers)->uc_mcontext;
#if defined(__x86_64__)
  return machine.gregs[REG_RAX] == -EINTR;
#elif defined(__aarch64__)
  return static_cast<std::int64_t>(machine.regs[0]) == -EINTR;
#else
  return false;
#endif
}

void restore_default_action(int signal) noexcept {
  const KernelAction by_default{};
  swap_action(signal, &by_default, nullptr);
}

void die_now(int signal) noexcept {
  restore_default_action(signal);
  const std::uint64_t mask = std::uint64_t{1} << (signal - 1);
  ::syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &mask, nullptr, sizeof mask);
  ::syscall(SYS_tgkill, ::getpid(), thread_id(), signal);
}

void send_signal_after(int signal, std::chrono::nanoseconds delay) noexcept {
  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = signal;
  itimerspec time{};
  time.it_value = {static_cast<std::time_t>(delay.count() / 1'000'000'000),
                   static_cast<long>(delay.count() % 1'000'000'000)};
  int timer = 0;
  if (::syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer) == 0) {
    ::syscall(SYS_timer_settime, timer, 0, &time, nullptr);
  }
}

int wait_for_end_signal(std::chrono::nanoseconds timeout) noexcept {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : end_signals) sigaddset(&signals, signal);
  const timespec time{static_cast<std::time_t>(timeout.count() / 1'000'000'000),
                      static_cast<long>(timeout.count() % 1'000'000'000)};
  const int signal = ::sigtimedwait(&signals, nullptr, &time);
  return signal > 0 ? signal : 0;
}

}  // namespace platform
RECFN_NAMESPACE_END
