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

/// `System` has wall_time(), cpu_time(), switches() and tells_why().
class WaitLedger {
 public:
  using Time = std::chrono::nanoseconds;

  /// Less than this is the error of reading two clocks one after the other.
  static constexpr Time shortest_absence = std::chrono::microseconds(2);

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
    if (system.tells_why()) switches_ = system.switches();
  }

  // An absence without any switch was the hypervisor's or an interrupt's, and counts as preempted.
  // In one with both kinds, each preemption is taken to be as long as the recent ones.
  template <class System>
  Time preempted_part(Time absence, System& system) noexcept {
    const platform::ThreadSwitches switches = system.switches();
    const bool slept = switches.voluntary != switches_.voluntary;
    const auto preemptions = static_cast<Time::rep>(switches.involuntary - switches_.involuntary);
    switches_ = switches;
    if (preemptions <= 0) return slept ? Time(0) : absence;
    const Time each = absence / preemptions;
    if (slept) return std::min(each, mean_preemption_) * preemptions;
    mean_preemption_ = mean_preemption_ == Time(0) ? each : (3 * mean_preemption_ + each) / 4;
    return absence;
  }

  Time blocked_{};
  Time preempted_{};
  // Over the recent absences without a sleep. Zero until there has been one.
  Time mean_preemption_{};

  // As last seen.
  Time off_cpu_{};
  platform::ThreadSwitches switches_{};
  bool started_ = false;
};

}  // namespace measures
RECFN_NAMESPACE_END
