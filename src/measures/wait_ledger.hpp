// Works out how long one thread has been blocked and preempted, with as few questions to the OS as
// will do. It is pure, so that a test can play the OS.
#pragma once

#include <recfn/detail/config.hpp>

#include <algorithm>
#include <chrono>
#include <cstdint>

#include "platform/scheduler.hpp"

RECFN_NAMESPACE_BEGIN
namespace measures {

/// `System` has wall_time(), cpu_time(), switches(), queue_time() and tells_why().
class WaitLedger {
 public:
  using Time = std::chrono::nanoseconds;

  /// Less than this is the error of reading two clocks one after the other.
  static constexpr Time shortest_absence = std::chrono::microseconds(2);
  /// From here on, the time in the run queue is cheap enough to ask for.
  static constexpr Time long_absence = std::chrono::microseconds(500);

  template <class System>
  void update(System& system) noexcept {
    // In this order, a switch at the end of the system call counts at the next update.
    const Time wall = system.wall_time();
    const Time off_cpu = wall - system.cpu_time();
    const Time absence = off_cpu - off_cpu_;
    if (started_ && std::chrono::abs(absence) < shortest_absence) return;
    off_cpu_ = off_cpu;
    if (!started_) return start(system);
    if (absence.count() < 0) return;  // The two clocks have drifted apart.
    const Time preempted = system.tells_why() ? preempted_part(absence, system) : Time(0);
    preempted_ += preempted;
    blocked_ += absence - preempted;
  }

  /// Keeps the totals, but takes the system's figures afresh, as in a forked child.
  void restart() noexcept { started_ = false; }

  Time blocked() const noexcept { return blocked_; }
  Time preempted() const noexcept { return preempted_; }

 private:
  template <class System>
  void start(System& system) noexcept {
    started_ = true;
    if (!system.tells_why()) return;
    switches_ = system.switches();
    queue_time_ = system.queue_time().value_or(Time(0));
    unasked_blocked_ = unasked_preempted_ = Time(0);
  }

  // An absence without any switch was the hypervisor's or an interrupt's, and counts as preempted.
  template <class System>
  Time preempted_part(Time absence, System& system) noexcept {
    const platform::ThreadSwitches switches = system.switches();
    const bool slept = switches.voluntary != switches_.voluntary;
    const bool was_preempted = switches.involuntary != switches_.involuntary;
    switches_ = switches;
    if ((slept && was_preempted) || absence >= long_absence) {
      if (const auto queue_time = system.queue_time()) {
        // Earlier short sleeps may each have ended with a wait in the queue.
        const Time queued = *queue_time - queue_time_ - unasked_preempted_ -
                            (was_preempted ? Time(0) : unasked_blocked_);
        queue_time_ = *queue_time;
        unasked_blocked_ = unasked_preempted_ = Time(0);
        return slept ? std::clamp(queued, Time(0), absence) : absence;
      }
    }
    (slept ? unasked_blocked_ : unasked_preempted_) += absence;
    return slept ? Time(0) : absence;
  }

  Time blocked_{};
  Time preempted_{};

  // As last seen.
  Time off_cpu_{};
  Time queue_time_{};
  platform::ThreadSwitches switches_{};
  // The absences since `queue_time_` was read.
  Time unasked_blocked_{};
  Time unasked_preempted_{};
  bool started_ = false;
};

}  // namespace measures
RECFN_NAMESPACE_END
