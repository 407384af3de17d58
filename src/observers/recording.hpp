// The observer behind Profiler and FlightRecorder: its callbacks, and the lanes that they write.
// Callbacks take no lock, stay off the heap and keep errno.
#pragma once

#include <recfn/detail/config.hpp>
#include <recfn/observer.hpp>

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "observers/chunks.hpp"
#include "observers/lane.hpp"
#include "observers/page_buffer.hpp"
#include "platform/clock.hpp"

RECFN_NAMESPACE_BEGIN
namespace recording {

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

class Recording {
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
    std::shared_ptr<Watcher> watcher{};
    std::chrono::nanoseconds watch_from = std::chrono::nanoseconds::max();
  };

  /// Throws std::bad_alloc.
  explicit Recording(Settings settings);
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording();

  /// The callbacks share ownership, since a removal inside a callback lets them outlive it.
  static Observer observer(const std::shared_ptr<Recording>& recording);

  /// In a forked child, where only the thread that was `parent_thread_id` lives on.
  void restart(std::uint32_t parent_thread_id) noexcept;

  const Settings& settings() const noexcept { return settings_; }
  const platform::Clock& clock() const noexcept { return clock_; }
  platform::ClockPoint began() const noexcept { return began_; }
  /// For want of a lane.
  std::uint64_t lost_scopes() const noexcept { return lost_scopes_.load(); }
  std::uint64_t lost_events() const noexcept { return lost_events_.load(); }

  template <class Visit>
  void for_each_lane(Visit visit) const {
    const std::uint32_t count = lane_count_.load(std::memory_order_relaxed);
    for (std::uint32_t index = 0; index < count; ++index) {
      // Pairs with the store in add_lane.
      if (const Lane* lane = __atomic_load_n(&lanes_[index], __ATOMIC_ACQUIRE)) visit(*lane);
    }
  }

 private:
  /// What start hands to end: a lane and an OpenScope, or no lane and a Note, or nothing.
  struct Started {
    /// Has `start` fill it in where it will stay, so that the slow path is a tail call and the fast
    /// one needs no stack frame.
    template <class Start>
    RECFN_DETAIL_INLINE explicit Started(Start start) noexcept {
      start(*this);
    }
    Started(const Started&) = delete;
    Started& operator=(const Started&) = delete;

    Lane* lane;
    void* open;
  };

  template <bool IsCounter>
  static Observer make_observer(const std::shared_ptr<Recording>& recording);

  RECFN_DETAIL_NOINLINE void start_slowly(const Call& call, Started& started) noexcept;
  RECFN_DETAIL_NOINLINE void end_slowly(const Call& call, const Started& started,
                                        std::uint64_t now) noexcept;
  void on_thread_event(const ThreadEvent& event) noexcept;
  Lane* lane_for(std::uint32_t thread_index, std::uint32_t thread_id) noexcept;
  Lane* add_lane(std::uint32_t thread_index) noexcept;

  Settings settings_;
  platform::Clock clock_;
  platform::ClockPoint began_;
  MemoryBudget budget_;
  Lane::Settings lane_settings_;

  PageBuffer lane_table_;
  Lane** lanes_ = nullptr;  // By thread index.
  std::atomic<std::uint32_t> lane_count_{0};
  // Also those that a fork took out of the table: an async scope may still hold one of their notes.
  std::atomic<Lane*> all_lanes_{nullptr};
  std::atomic<std::uint32_t> thread_serials_{0};
  std::atomic<std::uint64_t> lost_scopes_{0};
  std::atomic<std::uint64_t> lost_events_{0};
};

}  // namespace recording
RECFN_NAMESPACE_END
