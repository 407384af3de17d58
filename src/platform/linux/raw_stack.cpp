#include "platform/linux/raw_stack.hpp"

#include <pthread.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstddef>

#include "base/errno_keeper.hpp"
#include "platform/posix/call_stack.hpp"
#include "platform/thread.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {
namespace {

constexpr std::uintptr_t least_page = 4096;

// The kernel copies a signal mask before it finds that the first argument is none that it knows.
bool is_word_readable(std::uintptr_t address) noexcept {
  const base::ErrnoKeeper keeper;
  return address != 0 && ::syscall(SYS_rt_sigprocmask, -1, address, nullptr, 8) == -1 &&
         errno == EINVAL;
}

__attribute__((no_sanitize("address", "thread", "undefined"))) std::uint64_t unchecked_word(
    std::uintptr_t address) noexcept {
  struct __attribute__((packed, may_alias)) Unaligned {
    std::uint64_t word;
  };
  return reinterpret_cast<const Unaligned*>(address)->word;
}

// The first address from `from` on that cannot be read, or one at or past `limit`.
std::uintptr_t end_of_readable(std::uintptr_t from, std::uintptr_t limit) noexcept {
  std::uintptr_t end = (from | (least_page - 1)) + 1;
  while (end < limit && is_word_readable(end)) end += least_page;
  return end;
}

#if defined(__x86_64__)
struct KernelSignalAction {
  std::uintptr_t handler;
  std::uint64_t flags;
  std::uintptr_t restorer;
  std::uint64_t mask;
};

// The kernel pushes the restorer's address, and then a ucontext_t that points at the floating-point
// state just above. A frame that is over may still lie in a gap of a later one; but then the signal
// is no longer blocked.
bool is_live_signal_frame(std::uintptr_t at, std::uint64_t blocked, bool may_not_block) noexcept {
  const std::uintptr_t context = at + 8;
  const std::uint64_t floats = word_if_readable(context + offsetof(ucontext_t, uc_mcontext.fpregs));
  const std::uint64_t before = word_if_readable(context + offsetof(ucontext_t, uc_sigmask));
  return floats - context < least_page && (may_not_block || (blocked & ~before) != 0);
}
#endif

}  // namespace

std::uint64_t word_if_readable(std::uintptr_t address) noexcept {
  return is_word_readable(address) ? unchecked_word(address) : 0;
}

bool stack_holds_signal_frame() noexcept {
#if defined(__x86_64__)
  const base::ErrnoKeeper keeper;
  const auto from = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  std::uint64_t blocked = 0;
  ::syscall(SYS_rt_sigprocmask, SIG_BLOCK, nullptr, &blocked, 8);
  std::uintptr_t end = 0;
  // The restorer outlasts a handler that SA_RESETHAND has taken away.
  KernelSignalAction searched{};
  for (int signal = 1; signal <= 64; ++signal) {
    KernelSignalAction action{};
    ::syscall(SYS_rt_sigaction, signal, nullptr, &action, 8);
    action.flags &= SA_NODEFER;
    const bool could_be_running = action.flags != 0 || (blocked >> (signal - 1) & 1) != 0;
    if (action.restorer == 0 || !could_be_running ||
        (action.restorer == searched.restorer && action.flags <= searched.flags)) {
      continue;
    }
    searched = action;
    if (end == 0) end = end_of_readable(from, from + (64 << 10));
    for (std::uintptr_t at = from; at < end; at += 8) {
      if (unchecked_word(at) == action.restorer &&
          is_live_signal_frame(at, blocked, action.flags != 0)) {
        return true;
      }
    }
  }
  return false;
#else
  return in_signal_handler();
#endif
}

// A thread's descriptor lies at the top of its stack, and the loader's random bytes at the top of
// the first thread's. Below each stack is a page that cannot be read.
bool is_on_threads_own_stack() noexcept {
  const auto here = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  const auto reaches = [&](std::uintptr_t top) {
    return top - here < (1U << 20) && end_of_readable(here, top) >= top;
  };
  return reaches(::getauxval(AT_RANDOM)) ||
         (thread_id() != static_cast<std::uint32_t>(::getpid()) && reaches(thread_token()));
}

void call_on_spare_stack(void (*function)()) noexcept {
  const base::ErrnoKeeper keeper;
  alignas(16) static char stack[64 << 10];
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  ::pthread_sigmask(SIG_BLOCK, &all, &before);
#if defined(__GLIBC__)
  static ucontext_t caller;
  static ucontext_t spare;
  ::getcontext(&spare);
  spare.uc_stack = {stack, 0, sizeof stack};
  spare.uc_link = &caller;
  ::makecontext(&spare, function, 0);
  ::swapcontext(&caller, &spare);
#elif defined(__x86_64__)  // musl has no makecontext.
  char* top = stack + sizeof stack;
  asm volatile("xchg %%rsp, %0\n\tcall *%1\n\tmov %0, %%rsp"
               : "+b"(top), "+a"(function)
               :
               : "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "xmm0", "xmm1", "xmm2",
                 "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12",
                 "xmm13", "xmm14", "xmm15", "cc", "memory");
#else
  static_cast<void>(stack);
  function();
#endif
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace platform
RECFN_NAMESPACE_END
