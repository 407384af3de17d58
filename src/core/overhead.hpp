// Estimates the time that observing takes on one thread, by timing the library on random calls.
// What a callback costs depends on the caches of the real program, so no calibration could tell.
#pragma once

#include <recfn/detail/config.hpp>

#include <atomic>
#include <cstdint>

#include "platform/clock.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {

/// Any thread may call seconds(); the rest is for the owner.
class OverheadMeter {
 public:
  /// Counts a call that has entered the library, and says whether to time it.
  RECFN_DETAIL_INLINE bool is_due() noexcept { return --calls_until_timed_ < 0; }
  /// After is_due(). Gives the calls that this one stands for, or 0 if it is not to be timed.
  std::uint16_t start_next_round() noexcept;
  void set_running(bool running) noexcept;

  void add_skipped(std::uint64_t calls) noexcept;
  void add_cycles(double cycles) noexcept {
    seconds_.store(seconds() + cycles * cycle_seconds_, std::memory_order_relaxed);
  }
  void add_step(double seconds, std::uint16_t calls) noexcept;
  double seconds() const noexcept { return seconds_.load(std::memory_order_relaxed); }

 private:
  std::int32_t calls_until_timed_ = INT32_MAX;
  std::uint16_t calls_in_round_ = 1;
  bool running_ = false;
  std::uint64_t rounds_ = 0;
  double typical_step_ = 0;
  double cycle_seconds_ = 0;  // 0 unless it is running.
  std::atomic<double> seconds_{0};
};

/// Times its own life as one step of so many calls. With 0 calls it does nothing.
class TimedStep {
 public:
  TimedStep(OverheadMeter& meter, std::uint16_t calls) noexcept;
  TimedStep(const TimedStep&) = delete;
  TimedStep& operator=(const TimedStep&) = delete;
  ~TimedStep();

 private:
  const platform::Clock clock_;
  OverheadMeter& meter_;
  std::uint16_t calls_;
  std::uint64_t began_ = 0;
};

}  // namespace detail
RECFN_NAMESPACE_END
