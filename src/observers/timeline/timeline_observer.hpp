// The observer behind Profiler and FlightRecorder: its callbacks, and the thread logs that they
// write. Callbacks take no lock, stay off the heap and keep errno.
#pragma once

#include <recfn/detail/config.hpp>
#include <recfn/observer.hpp>
#include <recfn/trace.hpp>

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "base/atomic_access.hpp"
#include "measures/meter.hpp"
#include "observers/budget/budget.hpp"
#include "observers/timeline/chunks.hpp"
#include "observers/timeline/page_buffer.hpp"
#include "observers/timeline/thread_log.hpp"
#include "platform/clock.hpp"

RECFN_NAMESPACE_BEGIN
namespace timeline {

/// Hears from a recording's callbacks, so it keeps to their rules.
class Watcher {
 public:
  virtual ~Watcher() = default;

  /// On a thread, before its first event; in a forked child, again.
  virtual void thread_arrived() noexcept = 0;
  /// After the end of a scope that took `Settings::watch_from` or longer has been recorded.
  virtual void scope_ran_long(const Call& call, std::uint64_t ticks) noexcept = 0;
  /// In a forked child, while it has one thread.
  virtual void forked() noexcept = 0;
};

class TimelineObserver {
 public:
  struct Settings {
    std::size_t memory_limit = 0;
    /// 0 to keep every event; else a power of two.
    std::size_t ring_bytes = 0;
    bool record_inputs = false;
    bool record_outputs = false;
    double sampling = 1;
    double sampling_roots = 1;
    platform::Clock::Function clock = nullptr;
    std::chrono::nanoseconds min_duration{};
    bool under_budget = false;
    measures::Sources sources{};
    std::shared_ptr<Watcher> watcher{};
    std::chrono::nanoseconds watch_from = std::chrono::nanoseconds::max();
  };

  /// Throws std::bad_alloc.
  explicit TimelineObserver(Settings settings);
  TimelineObserver(const TimelineObserver&) = delete;
  TimelineObserver& operator=(const TimelineObserver&) = delete;
  ~TimelineObserver();

  /// The callbacks share ownership, since a removal inside a callback lets them outlive it.
  static Observer observer(const std::shared_ptr<TimelineObserver>& recording);

  /// In a forked child, where only the calling thread lives on.
  void restart() noexcept;
  /// The same, but the events so far are kept.
  void continue_in_child() noexcept;
  /// What the budget did to a site before now is no part of this recording.
  void forget_throttling() noexcept { budget_moment_ = budget_ ? budget_->moment() : 0; }

  /// Null unless a budget may throttle it.
  const budget::BudgetLink* budget() const noexcept { return budget_ ? &*budget_ : nullptr; }
  budget::SiteHistory history_of(std::uint32_t site) const noexcept {
    return budget_ ? budget_->history(site, budget_moment_) : budget::SiteHistory();
  }
  /// Of all observers, since it began.
  std::chrono::nanoseconds overhead() const noexcept {
    return budget::overhead_so_far() - overhead_before_;
  }
  /// The most words to take from each ring, so that all but `spared` come to no more than `bytes`;
  /// all_words if they do anyway. Async-signal-safe.
  std::uint64_t share_of_each_ring(std::size_t bytes, const ThreadLog* spared) const noexcept;
  /// The calling thread's, or null. Async-signal-safe.
  const ThreadLog* own_thread_log() const noexcept;

  const Settings& settings() const noexcept { return settings_; }
  const platform::Clock& clock() const noexcept { return clock_; }
  const std::vector<Measure>& measures() const noexcept { return meter_.measures(); }
  platform::ClockPoint began() const noexcept { return began_; }
  /// What no thread log has counted: for want of one, or because it never reached the observer.
  Trace::Losses losses() const noexcept;

  template <class Visit>
  void for_each_thread_log(Visit visit) const {
    const std::uint32_t count = thread_log_count_.load(std::memory_order_relaxed);
    for (std::uint32_t index = 0; index < count; ++index) {
      // Pairs with the store in add_thread_log.
      if (const ThreadLog* thread_log = base::load<base::acquire>(thread_logs_[index]))
        visit(*thread_log);
    }
  }

 private:
  /// What start hands to end: an OpenScope with its log, or a PendingStart, or nothing.
  struct Started {
    /// Has `start` fill it in where it will stay, so that the slow path is a tail call and the fast
    /// one needs no stack frame.
    template <class Start>
    RECFN_DETAIL_INLINE explicit Started(Start start) noexcept {
      start(*this);
    }
    Started(const Started&) = delete;
    Started& operator=(const Started&) = delete;

    /// Null unless the fast path may end it.
    ThreadLog* thread_log;
    void* open;
    // These two are set only if `thread_log` is null.
    ThreadLog* log_of_open_scope;
    budget::SiteUse* use;
    /// Set only where inputs are recorded.
    int uncaught_exceptions;
  };

  /// What gives a scope its begin.
  enum class Timing : std::uint8_t { function, counter, counter_with_cpu };

  template <Timing How>
  static Observer make_observer(const std::shared_ptr<TimelineObserver>& recording);
  template <Timing How, bool UnderBudget, bool WithValues>
  static Observer make_observer(const std::shared_ptr<TimelineObserver>& recording);

  static Observer make_slow_observer(const std::shared_ptr<TimelineObserver>& recording);

  RECFN_DETAIL_NOINLINE void start_slowly(const Call& call, Started& started) noexcept;
  RECFN_DETAIL_NOINLINE void end_compact(const Call& call, const Started& started,
                                         std::uint64_t now) noexcept;
  RECFN_DETAIL_NOINLINE void end_slowly(const Call& call, const Started& started,
                                        std::uint64_t now) noexcept;
  void count_exceptions(Started& started) const noexcept;
  Ending ending_of(const Call& call, const Started& started) const noexcept;
  void on_thread_event(const ThreadEvent& event) noexcept;
  ThreadLog* thread_log_for(std::uint32_t thread_index, std::uint32_t thread_id) noexcept;
  ThreadLog* bind_thread_log(std::uint32_t thread_index, std::uint32_t thread_id) noexcept;
  ThreadLog* add_thread_log(std::uint32_t thread_index) noexcept;

  Settings settings_;
  platform::Clock clock_;
  measures::Meter meter_;
  platform::ClockPoint began_;
  MemoryBudget memory_;
  std::optional<budget::BudgetLink> budget_;
  std::uint32_t budget_moment_ = 0;
  std::chrono::nanoseconds overhead_before_{};
  Diagnostics diagnostics_before_ = diagnostics();
  ThreadLog::Settings thread_log_settings_;

  PageBuffer thread_log_table_;
  ThreadLog** thread_logs_ = nullptr;  // By thread index.
  std::atomic<std::uint32_t> thread_log_count_{0};
  // Also those that a fork took out of the table: an async scope may still hold one of their
  // pending starts.
  std::atomic<ThreadLog*> all_thread_logs_{nullptr};
  std::atomic<std::uint32_t> thread_serials_{0};
  std::atomic<std::uint64_t> lost_scopes_{0};
  std::atomic<std::uint64_t> lost_events_{0};
};

}  // namespace timeline
RECFN_NAMESPACE_END
