// What can be measured of a scope besides its wall time. The options `cpu` and `allocations` of
// Statistics, Profiler and FlightRecorder turn them on. docs/measures.md is the manual.
#pragma once

#include <recfn/detail/config.hpp>

#include <cstdint>
#include <optional>
#include <vector>

RECFN_NAMESPACE_BEGIN

/// The first three are in nanoseconds, and add up to the wall time.
enum class Measure : std::uint8_t {
  cpu,
  /// Asleep, or waiting for a lock, a disk or the network. Where `preempted` is missing, the system
  /// could not tell the two apart, and this is all the time off the CPU.
  blocked,
  /// Ready to run, but waiting for a CPU.
  preempted,
  allocations,
  allocated_bytes,
};

/// One measure of a row or a node. `total` and `self` follow the rules of the times of those names.
struct MeasureStats {
  Measure measure = Measure::cpu;
  std::uint64_t total = 0;
  std::optional<std::uint64_t> self{};
};

/// Null if it was not measured.
inline const MeasureStats* find_measure(const std::vector<MeasureStats>& measures,
                                        Measure measure) noexcept {
  for (const MeasureStats& each : measures) {
    if (each.measure == measure) return &each;
  }
  return nullptr;
}

RECFN_NAMESPACE_END
