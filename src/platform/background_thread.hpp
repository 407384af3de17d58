// A thread of the library's own. It takes none of the host's signals, and sleeps until its task is
// due. All functions keep errno, and none is a cancellation point.
#pragma once

#include <recfn/detail/config.hpp>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <system_error>
#include <utility>

#include "platform/fork.hpp"
#include "platform/notifier.hpp"
#include "platform/own_thread.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {

class BackgroundThread {
 public:
  /// Gives the time until it is to run again. It must not throw, and a fork does not wait for it.
  using Task = std::function<std::chrono::nanoseconds()>;
  static constexpr std::chrono::nanoseconds until_woken = Notifier::for_ever;
  /// Ends the thread, which may then be started again. The task may first be run once more.
  static constexpr std::chrono::nanoseconds finished{-1};

  /// A forked child has no such thread at first: most children go on to exec, and some need to be
  /// single-threaded until then.
  enum class InChild : bool { waits_for_start, resumes };

  /// The task first runs `first_delay` after each start.
  BackgroundThread(const char* name, Task task, std::chrono::nanoseconds first_delay,
                   InChild in_child) noexcept
      : name_(name), task_(std::move(task)), first_delay_(first_delay), in_child_(in_child) {}
  BackgroundThread(const BackgroundThread&) = delete;
  BackgroundThread& operator=(const BackgroundThread&) = delete;
  ~BackgroundThread() { stop(); }

  /// Does nothing if another call has started it or is starting it, or after stop().
  std::error_code start() noexcept;
  /// As start(), but throws std::system_error.
  void start_or_throw();
  /// Has the task run now, or once more if it is running. Async-signal-safe.
  void wake() noexcept { woken_.notify(); }
  static void wake_all() noexcept;
  /// Waits for a task that is running, and refuses later starts.
  void stop() noexcept;
  /// After stop() has returned.
  void allow_start() noexcept { state_.store(State::idle); }

  bool is_calling_thread() const noexcept;
  bool is_started() const noexcept { return state_.load() == State::started; }
  /// Whether start() would start it.
  bool is_idle() const noexcept { return state_.load() == State::idle; }

  /// In a forked child, starts the threads that resume there. Otherwise it is one load.
  static void resume_all() noexcept;

  /// Ends the OS threads until unpause_all(), for a host that counts its threads when it forks.
  /// Their tasks keep their schedules and wakes. Threads are left running once tasks have kept the
  /// caller waiting for `patience`. Exported for the Python module, and not API.
  RECFN_API static void pause_all(std::chrono::nanoseconds patience) noexcept;
  /// Gives the error of a thread that could not be started again.
  RECFN_API static std::error_code unpause_all() noexcept;

  /// The CPU time that all such threads of this process have taken.
  static std::chrono::nanoseconds cpu_time_of_all() noexcept;

 private:
  // Whoever sets `starting` or `pausing` also sets the next state, and stop() waits for that. The
  // thread answers `pausing` with `starting` when it is about to end.
  enum class State : std::uint8_t { idle, to_resume, starting, started, pausing, paused, stopped };

  static void on_fork(void* self) noexcept;
  bool claim(State from) noexcept { return state_.compare_exchange_strong(from, State::starting); }
  std::error_code spawn() noexcept;
  std::error_code create_thread() noexcept;
  void schedule(std::chrono::nanoseconds delay) noexcept;
  void run() noexcept;
  bool let_go_of_thread() noexcept;
  bool finish_pausing(std::chrono::nanoseconds deadline) noexcept;

  const char* name_;
  Task task_;
  std::chrono::nanoseconds first_delay_;
  InChild in_child_;
  OwnThread thread_;
  std::atomic<std::uint32_t> thread_id_{0};
  std::atomic<State> state_{State::idle};
  Notifier woken_;
  std::uint32_t wakes_served_ = 0;
  /// When the task is to run next, in monotonic time; or `until_woken`.
  std::chrono::nanoseconds due_{};
  ForkListener fork_listener_{&on_fork, this};
};

}  // namespace platform
RECFN_NAMESPACE_END
