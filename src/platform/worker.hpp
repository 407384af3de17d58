// A background thread and a way to wake it, both usable where a lock is not: inside a guard, a
// signal handler or a forked child. All of these keep errno, and none is a cancellation point.
#pragma once

#include <recfn/detail/config.hpp>

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <system_error>

RECFN_NAMESPACE_BEGIN
namespace platform {

/// As pthread_create, for a thread that takes none of the host's signals.
int start_without_signals(pthread_t& thread, void* (*run)(void*), void* argument) noexcept;

/// A waiter takes rings(), then looks for work, then waits; so it misses no ring.
class Bell {
 public:
  std::uint32_t rings() const noexcept { return rings_.load(); }
  /// Async-signal-safe.
  void ring() noexcept;
  /// Returns at a ring after `seen`, after `timeout` if that is not 0, or for no reason.
  void wait(std::uint32_t seen, std::chrono::nanoseconds timeout = {}) const noexcept;

 private:
  std::atomic<std::uint32_t> rings_{0};
};

/// A thread that starts when it is first needed, and takes none of the host's signals.
class Worker {
 public:
  Worker(const char* name, void (*run)(void*), void* argument) noexcept
      : name_(name), run_(run), argument_(argument) {}

  /// Does nothing if another call has started it or is starting it, or after close().
  std::error_code start() noexcept;
  bool started() const noexcept { return state_.load() == State::started; }
  bool is_calling_thread() const noexcept;

  /// Waits for `run` to return, and refuses later starts.
  void close() noexcept;

  /// In a forked child, where the thread is gone and may be started again.
  void forget() noexcept;

 private:
  enum class State : std::uint8_t { idle, starting, started, closed };

  const char* name_;
  void (*run_)(void*);
  void* argument_;
  pthread_t thread_{};
  std::atomic<std::uint32_t> thread_id_{0};
  std::atomic<State> state_{State::idle};
};

}  // namespace platform
RECFN_NAMESPACE_END
