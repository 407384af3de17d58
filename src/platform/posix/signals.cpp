#include "platform/signals.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <system_error>

#include "base/atomic_access.hpp"
#include "base/errno_keeper.hpp"
#include "platform/fork.hpp"
#include "platform/memory.hpp"
#include "platform/posix/dying.hpp"
#include "platform/posix/faults.hpp"
#include "platform/process.hpp"
#include "platform/thread.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {
namespace {

struct SignalSlot {
  // Handlers walk the list with no lock. They count themselves in `walkers` first, and both are
  // sequentially consistent, so that whoever unlinks a listener can wait for them.
  SignalListener* first;
  std::atomic<int> walkers;
  struct sigaction earlier;
  // Ours is the handler, or one that a later handler may call.
  bool in_chain;
};

// Changed under the ForkLock.
SignalSlot signal_slots[NSIG];
pthread_once_t signals_once = PTHREAD_ONCE_INIT;

// An earlier handler runs here too, and may need much. Each mapping starts with a guard.
constexpr std::size_t own_signal_stack_bytes = std::size_t{80} << 10;
constexpr std::size_t shared_signal_stack_bytes = std::size_t{272} << 10;
constexpr std::size_t signal_stack_guard_bytes = std::size_t{16} << 10;
std::atomic<std::size_t> signal_stack_bytes{own_signal_stack_bytes};
ThreadExitHook signal_stack_hook;
std::atomic<bool> signal_stack_hook_made{false};

// The hook's argument is the mapping's address, plus 1 for a large one.
void free_signal_stack(void* argument) {
  const bool large = reinterpret_cast<std::uintptr_t>(argument) % 2 != 0;
  char* memory = static_cast<char*>(argument) - (large ? 1 : 0);
  stack_t stack{};
  ::sigaltstack(nullptr, &stack);
  if (stack.ss_sp == memory + signal_stack_guard_bytes) {
    stack.ss_flags = SS_DISABLE;
    if (::sigaltstack(&stack, nullptr) != 0) return;
  }
  free_pages(memory, large ? shared_signal_stack_bytes : own_signal_stack_bytes);
}

void forget_walkers() {
  for (SignalSlot& slot : signal_slots) slot.walkers.store(0);
}

void prepare_signals() {
  signal_stack_hook_made.store(signal_stack_hook.create(&free_signal_stack));
  listen_to_forks_for_good<forget_walkers>();
}

bool is_crash_signal(int signal) noexcept {
  return std::count(std::begin(crash_signals), std::end(crash_signals), signal) != 0;
}

bool is_function(const struct sigaction& action) noexcept {
  return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
}

void call_handler(const struct sigaction& action, int signal, siginfo_t* info, void* registers) {
  ::pthread_sigmask(SIG_BLOCK, &action.sa_mask, nullptr);
  if ((action.sa_flags & SA_SIGINFO) != 0) {
    action.sa_sigaction(signal, info, registers);
  } else {
    action.sa_handler(signal);
  }
}

// As the OS would have, before a handler that asked for it. One that was installed after ours, and
// calls it, is left in place.
void reset_to_default(int signal, void (*ours)(int, siginfo_t*, void*)) noexcept {
  struct sigaction action {};
  if (::sigaction(signal, nullptr, &action) != 0 || action.sa_sigaction != ours) return;
  action = {};
  action.sa_handler = SIG_DFL;
  ::sigaction(signal, &action, nullptr);
}

// Takes effect when the handler returns, so that a core file shows the place and the cause of the
// crash.
void die_of(int signal, siginfo_t* info) noexcept {
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, signal);
  ::pthread_sigmask(SIG_BLOCK, &one, nullptr);
  restore_default_action(signal);
  if (info == nullptr || !send_again(*info)) ::raise(signal);
}

}  // namespace

bool is_ordinary_signal(int signal) noexcept {
  struct sigaction action {};
  const base::ErrnoKeeper keeper;
  return signal > 0 && signal < NSIG && signal != SIGKILL && signal != SIGSTOP &&
         !is_crash_signal(signal) && ::sigaction(signal, nullptr, &action) == 0;
}

bool asks_to_end(int signal) noexcept { return signal == SIGINT || signal == SIGTERM; }

const char* signal_name(int signal) noexcept {
  struct Named {
    int signal;
    const char* name;
  };
  static constexpr Named names[] = {
      {SIGSEGV, "SIGSEGV"},   {SIGBUS, "SIGBUS"},   {SIGILL, "SIGILL"},   {SIGFPE, "SIGFPE"},
      {SIGABRT, "SIGABRT"},   {SIGUSR1, "SIGUSR1"}, {SIGUSR2, "SIGUSR2"}, {SIGHUP, "SIGHUP"},
      {SIGQUIT, "SIGQUIT"},   {SIGINT, "SIGINT"},   {SIGTERM, "SIGTERM"}, {SIGURG, "SIGURG"},
      {SIGWINCH, "SIGWINCH"}, {SIGPROF, "SIGPROF"}};
  for (const Named& named : names) {
    if (named.signal == signal) return named.name;
  }
  return nullptr;
}

void SignalListener::handle(int signal, siginfo_t* info, void* registers) {
  const base::ErrnoKeeper keeper;
  SignalSlot& slot = signal_slots[signal];
  const bool crash = is_crash_signal(signal);
  const bool fault = crash && info != nullptr && comes_again(*info);
  if (fault && is_unmended(*info, registers)) return die_of(signal, info);

  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  ::pthread_sigmask(SIG_BLOCK, &all, &before);
  slot.walkers.fetch_add(1);
  const struct sigaction earlier = slot.earlier;
  const bool fatal = crash && !is_function(earlier) &&
                     (fault || (earlier.sa_handler == SIG_DFL && process_id() != 1));
  if (fatal && begin_dying(signal, longest_crash)) {
    // A later handler that called ours is not done yet, and may need the other threads.
    struct sigaction present {};
    if (::sigaction(signal, nullptr, &present) == 0 && present.sa_sigaction == &handle)
      stop_other_threads();
  } else if (fatal) {
    sleep_for(longest_crash);  // The thread that came first ends the process.
  }
  for (SignalListener* listener = base::load<base::seq_cst>(slot.first); listener != nullptr;
       listener = base::load<base::seq_cst>(listener->next_)) {
    listener->function_(listener->context_, signal, fatal);
  }
  slot.walkers.fetch_sub(1);
  if (fatal) return die_of(signal, info);
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);

  if (is_function(earlier)) {
    if ((static_cast<unsigned>(earlier.sa_flags) & SA_RESETHAND) != 0)
      reset_to_default(signal, &handle);
    call_handler(earlier, signal, info, registers);
  }
  if (fault) note_handled_fault(*info, registers);
}

SignalListener::SignalListener(int signal, Function function, void* context)
    : signal_(signal), function_(function), context_(context) {
  ::pthread_once(&signals_once, &prepare_signals);
  std::optional<ForkLock> lock(std::in_place);
  SignalSlot& slot = signal_slots[signal];
  struct sigaction present {};
  ::sigaction(signal, nullptr, &present);
  // To go in front of a handler that calls ours would make a loop.
  if (!slot.in_chain || !is_function(present) || present.sa_handler == slot.earlier.sa_handler) {
    struct sigaction ours {};
    ours.sa_sigaction = &handle;
    ours.sa_flags = is_crash_signal(signal) ? SA_SIGINFO | SA_ONSTACK : SA_SIGINFO;
    if (is_crash_signal(signal) && is_function(present))
      signal_stack_bytes.store(shared_signal_stack_bytes);
    ours.sa_flags |= is_function(present)
                         ? present.sa_flags & (SA_RESTART | SA_NODEFER | SA_ONSTACK)
                         : SA_RESTART | SA_ONSTACK;
    slot.earlier = present;
    if (::sigaction(signal, &ours, nullptr) != 0) {
      const int code = errno;
      lock.reset();
      throw std::system_error(code, std::generic_category(),
                              "recfn: cannot handle signal " + std::to_string(signal));
    }
    slot.in_chain = true;
  }
  next_ = slot.first;
  base::store<base::seq_cst>(slot.first, this);
}

SignalListener::~SignalListener() {
  std::optional<ForkLock> lock(std::in_place);
  SignalSlot& slot = signal_slots[signal_];
  SignalListener** link = &slot.first;
  while (*link != this) link = &(*link)->next_;
  base::store<base::seq_cst>(*link, next_);

  struct sigaction present {};
  ::sigaction(signal_, nullptr, &present);
  if (slot.first == nullptr && present.sa_sigaction == &handle) {
    ::sigaction(signal_, &slot.earlier, nullptr);
    slot.in_chain = false;
  }
  lock.reset();
  for (Backoff backoff; slot.walkers.load() != 0;) backoff.wait();
}

void ensure_signal_stack() noexcept {
  const base::ErrnoKeeper keeper;
  stack_t stack{};
  if (!signal_stack_hook_made.load() || ::sigaltstack(nullptr, &stack) != 0) return;
  if ((stack.ss_flags & SS_DISABLE) == 0) return;
  const std::size_t bytes = signal_stack_bytes.load();
  auto* memory = static_cast<char*>(allocate_pages(bytes));
  if (memory == nullptr) return;
  if (!signal_stack_hook.arm(memory + (bytes == shared_signal_stack_bytes ? 1 : 0)))
    return free_pages(memory, bytes);
  ::mprotect(memory, signal_stack_guard_bytes, PROT_NONE);
  stack.ss_sp = memory + signal_stack_guard_bytes;
  stack.ss_size = bytes - signal_stack_guard_bytes;
  stack.ss_flags = 0;
  ::sigaltstack(&stack, nullptr);
}

}  // namespace platform
RECFN_NAMESPACE_END
