#include "platform/worker.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <csignal>
#include <ctime>

#include "platform/errno_keeper.hpp"
#include "platform/thread.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {

int start_without_signals(pthread_t& thread, void* (*run)(void*), void* argument) noexcept {
  const ErrnoKeeper keeper;
  sigset_t blocked;
  sigset_t before;
  sigfillset(&blocked);
  // A fault that is blocked kills the process without running any handler.
  for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGSYS}) sigdelset(&blocked, fault);
  ::pthread_sigmask(SIG_BLOCK, &blocked, &before);
  const int code = ::pthread_create(&thread, nullptr, run, argument);
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return code;
}

void Bell::ring() noexcept {
  const ErrnoKeeper keeper;
  rings_.fetch_add(1);
  ::syscall(SYS_futex, &rings_, FUTEX_WAKE_PRIVATE, INT_MAX);
}

void Bell::wait(std::uint32_t seen, std::chrono::nanoseconds timeout) const noexcept {
  const ErrnoKeeper keeper;
  const timespec time{static_cast<std::time_t>(timeout.count() / 1'000'000'000),
                      static_cast<long>(timeout.count() % 1'000'000'000)};
  ::syscall(SYS_futex, &rings_, FUTEX_WAIT_PRIVATE, seen, timeout.count() != 0 ? &time : nullptr);
}

std::error_code Worker::start() noexcept {
  State idle = State::idle;
  if (!state_.compare_exchange_strong(idle, State::starting)) return {};
  const auto enter = [](void* self) -> void* {
    Worker& worker = *static_cast<Worker*>(self);
    worker.thread_id_.store(thread_id());
    ::pthread_setname_np(::pthread_self(), worker.name_);
    worker.run_(worker.argument_);
    return nullptr;
  };
  const int code = start_without_signals(thread_, enter, this);
  state_.store(code == 0 ? State::started : State::idle);
  return {code, std::generic_category()};
}

bool Worker::is_calling_thread() const noexcept { return thread_id_.load() == thread_id(); }

void Worker::close() noexcept {
  State state = state_.load();
  for (Backoff backoff;
       state == State::starting || !state_.compare_exchange_strong(state, State::closed);
       state = state_.load()) {
    backoff.wait();
  }
  if (state != State::started) return;
  const CancellationShield shield;
  if (is_calling_thread()) {
    ::pthread_detach(thread_);
  } else {
    ::pthread_join(thread_, nullptr);
  }
}

void Worker::forget() noexcept {
  thread_id_.store(0);
  if (state_.load() != State::closed) state_.store(State::idle);
}

}  // namespace platform
RECFN_NAMESPACE_END
