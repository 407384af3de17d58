// The one table of measures, from which every format takes its columns, and the arithmetic that
// traces and Statistics share.
#pragma once

#include <recfn/measures.hpp>
#include <recfn/trace.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string_view>
#include <vector>

RECFN_NAMESPACE_BEGIN
namespace model {

enum class Unit : std::uint8_t { time, count, bytes };

struct MeasureInfo {
  Measure measure;
  Unit unit;
  /// For `sort=`, and after "scope_" in Prometheus.
  const char* name;
  /// In CSV, JSON, timelines and Python.
  const char* key;
  const char* self_key;
  const char* title;
  const char* self_title;
  const char* description;
  /// Whether a table that is not sorted by it has the column `self_title`.
  bool shows_self;

  constexpr std::size_t index() const noexcept { return static_cast<std::size_t>(measure); }
};

/// In the order of Measure.
inline constexpr MeasureInfo all_measures[] = {
    {Measure::cpu, Unit::time, "cpu", "cpu_ns", "self_cpu_ns", "CPU", "Self CPU", "Time on a CPU",
     true},
    {Measure::blocked, Unit::time, "blocked", "blocked_ns", "self_blocked_ns", "Blocked",
     "Self blocked", "Time asleep or waiting for a lock or I/O", false},
    {Measure::preempted, Unit::time, "preempted", "preempted_ns", "self_preempted_ns", "Preempted",
     "Self preempted", "Time spent waiting for a CPU", false},
    {Measure::allocations, Unit::count, "allocations", "allocations", "self_allocations", "Allocs",
     "Self allocs", "Heap allocations", true},
    {Measure::allocated_bytes, Unit::bytes, "allocated_bytes", "allocated_bytes",
     "self_allocated_bytes", "Bytes", "Self bytes", "Bytes allocated", true},
};

inline constexpr std::size_t measure_count = std::size(all_measures);

/// One number for each Measure. CPU time is what the waits leave of the wall time, so its place
/// holds the wall time until split_wall_time().
template <class Number>
struct ByMeasure : std::array<Number, measure_count> {
  constexpr ByMeasure() noexcept : std::array<Number, measure_count>{} {}

  constexpr Number& of(Measure measure) noexcept {
    return (*this)[static_cast<std::size_t>(measure)];
  }
  constexpr Number& wall_time() noexcept { return of(Measure::cpu); }

  template <class Other>
  void add(const ByMeasure<Other>& other, Number factor = 1) noexcept {
    for (std::size_t i = 0; i < measure_count; ++i)
      (*this)[i] += factor * static_cast<Number>(other[i]);
  }

  /// The waits come from other clocks than the wall time does, and may come to a little more.
  void limit_waits() noexcept {
    of(Measure::preempted) = std::min(of(Measure::preempted), wall_time());
    of(Measure::blocked) = std::min(of(Measure::blocked), wall_time() - of(Measure::preempted));
  }
  void split_wall_time() noexcept {
    limit_waits();
    wall_time() -= of(Measure::blocked) + of(Measure::preempted);
  }
};

using Amounts = ByMeasure<std::uint64_t>;

/// Starts the label by which a timeline in JSON lists the keys of its measures, each after a space.
inline constexpr std::string_view measures_label = "measured:";

inline bool includes(const std::vector<Measure>& measures, Measure measure) noexcept {
  return std::find(measures.begin(), measures.end(), measure) != measures.end();
}

/// The weighted sums of a row or a node.
struct MeasureSums {
  ByMeasure<double> total;
  ByMeasure<double> self;

  void add(const MeasureSums& other, double factor = 1) noexcept {
    total.add(other.total, factor);
    self.add(other.self, factor);
  }

  /// For an estimate that was cut to the time around it.
  void limit_wall_time(std::chrono::nanoseconds most) noexcept;
  std::vector<MeasureStats> to_stats(const std::vector<Measure>& measured, bool self_known) const;
};

/// Of a scope that has ended, before split_wall_time().
Amounts amounts_of(const Trace& trace, const Trace::Scope& scope) noexcept;

/// As a trace stores them.
std::vector<Trace::Amount> stored_amounts(const Amounts& amounts);

/// Keeps only the measures that both have.
void add_measures(std::vector<MeasureStats>& sum, const std::vector<MeasureStats>& other);

/// Nothing if it was not measured.
inline std::optional<std::uint64_t> amount_in(const std::vector<MeasureStats>& measures,
                                              Measure measure, bool self) noexcept {
  const MeasureStats* stats = find_measure(measures, measure);
  if (stats == nullptr) return std::nullopt;
  return self ? stats->self : stats->total;
}

/// The measures that any of these rows or nodes has.
template <class Items>
std::vector<MeasureInfo> measures_in(const Items& items) {
  std::vector<MeasureInfo> found;
  for (const MeasureInfo& info : all_measures) {
    const auto has_it = [&](const auto& item) {
      return find_measure(item.measures, info.measure) != nullptr;
    };
    if (std::any_of(items.begin(), items.end(), has_it)) found.push_back(info);
  }
  return found;
}

}  // namespace model
RECFN_NAMESPACE_END
