// Time for observers: the CPU's counter where it can be trusted, else the OS clock. Callbacks store
// raw ticks, and whoever reads them converts with a TickScale. Everything here keeps errno, takes
// no lock and does not use the heap.
#pragma once

#include <recfn/detail/config.hpp>

#include <chrono>
#include <cstdint>
#include <string_view>

RECFN_NAMESPACE_BEGIN
namespace platform {

/// The steady clock that all processes of a machine share.
std::chrono::nanoseconds monotonic_time() noexcept;

/// Since the Unix epoch.
std::chrono::nanoseconds wall_time() noexcept;

/// What the calling thread has used, and what all threads of the process have. Both are system
/// calls.
std::chrono::nanoseconds thread_cpu_time() noexcept;
std::chrono::nanoseconds process_cpu_time() noexcept;

/// The time of one cycle of the CPU, roughly. The first call takes a few microseconds.
std::chrono::duration<double> cycle_time() noexcept;

/// Means something only if counter_period() is not 0.
RECFN_DETAIL_INLINE std::uint64_t read_counter() noexcept {
#if defined(RECFN_DETAIL_GNU) && defined(__x86_64__)
  return __builtin_ia32_rdtsc();
#elif defined(RECFN_DETAIL_GNU) && defined(__aarch64__)
  std::uint64_t ticks;
  asm volatile("mrs %0, cntvct_el0" : "=r"(ticks));
  return ticks;
#else
  return 0;
#endif
}

/// Nanoseconds for each tick of the counter, to a few parts in a thousand, or 0 if it is not to be
/// trusted. The first call takes some 50 microseconds.
double counter_period() noexcept;

/// Whether a counter keeps one pace, and agrees between cores, by what the CPU claims and by the
/// kernel's clock sources: the one in use and those it has not rejected, empty if unknown.
inline bool counter_is_trusted(std::string_view counter, bool cpu_claims_steady,
                               std::string_view in_use, std::string_view available) noexcept {
  if (in_use == counter) return true;
  if (!cpu_claims_steady) return false;
  if (available.empty()) return true;
  while (!available.empty()) {
    const std::string_view word = available.substr(0, available.find(' '));
    if (word == counter) return true;
    available.remove_prefix(word.size() < available.size() ? word.size() + 1 : word.size());
  }
  return false;
}

/// As counter_is_trusted(), with what this system tells.
bool system_trusts_counter(std::string_view counter, bool cpu_claims_steady) noexcept;

/// One moment, in ticks and in true time.
struct ClockPoint {
  std::uint64_t ticks = 0;
  std::chrono::nanoseconds time{};
};

/// Converts the ticks between two points. Whatever the counter did, results keep their order and
/// lie between 0 and duration().
class TickScale {
 public:
  TickScale() noexcept = default;

  /// The points give the exact period. `expected` takes its place if they are too close together to
  /// tell, or disagree with it, as when the counter jumped or the machine slept.
  TickScale(ClockPoint from, ClockPoint to, double expected) noexcept
      : origin_(from.ticks), period_(expected) {
    if (to.time > from.time) limit_ = (to.time - from.time).count();
    const auto ticks = static_cast<std::int64_t>(to.ticks - from.ticks);
    if (ticks <= 0) return;
    const double measured = static_cast<double>(limit_) / static_cast<double>(ticks);
    if (measured > expected * 0.98 && measured < expected * 1.02) period_ = measured;
  }

  /// Nanoseconds for each tick.
  double period() const noexcept { return period_; }
  std::chrono::nanoseconds duration() const noexcept { return std::chrono::nanoseconds(limit_); }

  /// The time from the first point to a reading.
  std::chrono::nanoseconds since_origin(std::uint64_t ticks) const noexcept {
    return between(origin_, ticks);
  }

  std::chrono::nanoseconds between(std::uint64_t from, std::uint64_t to) const noexcept {
    const auto elapsed = static_cast<std::int64_t>(to - from);
    if (elapsed <= 0) return {};
    const double time = static_cast<double>(elapsed) * period_;
    return std::chrono::nanoseconds(
        time < static_cast<double>(limit_) ? static_cast<std::int64_t>(time) : limit_);
  }

 private:
  std::uint64_t origin_ = 0;
  std::int64_t limit_ = 0;
  double period_ = 1;
};

/// A source of ticks: the counter, or a function whose ticks are nanoseconds.
class Clock {
 public:
  using Function = std::chrono::nanoseconds (*)();

  /// Without a function: the counter if it is trusted, else monotonic_time.
  explicit Clock(Function function = nullptr) noexcept;

  bool is_counter() const noexcept { return function_ == nullptr; }
  /// Nanoseconds for each tick, roughly; scale() knows better.
  double period() const noexcept { return period_; }

  /// For hot paths, compiled once for each value of is_counter().
  template <bool IsCounter>
  RECFN_DETAIL_INLINE std::uint64_t ticks() const noexcept {
    if constexpr (IsCounter) {
      return read_counter();
    } else {
      return call_function();
    }
  }

  std::uint64_t ticks() const noexcept { return is_counter() ? ticks<true>() : ticks<false>(); }

  ClockPoint point() const noexcept;
  TickScale scale(ClockPoint from, ClockPoint to) const noexcept { return {from, to, period_}; }

 private:
  std::uint64_t call_function() const noexcept;

  Function function_ = nullptr;
  double period_ = 1;
};

}  // namespace platform
RECFN_NAMESPACE_END
