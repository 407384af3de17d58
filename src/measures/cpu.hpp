// The option `cpu`: how long the calling thread has been off its CPU, and why.
#pragma once

#include <recfn/measures.hpp>

#include <chrono>
#include <cstdint>
#include <vector>

RECFN_NAMESPACE_BEGIN
namespace measures {

/// In nanoseconds, since some moment in the thread's past.
struct Waits {
  std::uint64_t blocked = 0;
  std::uint64_t preempted = 0;

  bool operator!=(const Waits& other) const noexcept {
    return blocked != other.blocked || preempted != other.preempted;
  }
};

/// Gives the measures that this system can tell. Call it before the rest.
std::vector<Measure> prepare_cpu();

/// Measures what it takes to read the thread's CPU clock.
std::chrono::nanoseconds time_of_reading() noexcept;

struct WaitsReading {
  Waits waits;
  /// Until this tick the thread cannot have left its CPU and come back.
  std::uint64_t good_until;
};

/// `now` is a tick of the built-in clock, and was read just before.
WaitsReading read_waits(std::uint64_t now) noexcept;

/// The same, but moves `now` past the reading, which is then no part of a scope that begins.
WaitsReading read_waits_before(std::uint64_t& now) noexcept;

}  // namespace measures
RECFN_NAMESPACE_END
