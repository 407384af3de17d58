// Gives an observer the optional measures of each synchronous call. Each source, such as cpu.hpp,
// only keeps running totals for a thread. A call's amounts are the totals at its end less those at
// its start.
#pragma once

#include <recfn/call.hpp>
#include <recfn/measures.hpp>

#include <cstdint>
#include <vector>

#include "measures/allocations.hpp"
#include "measures/cpu.hpp"
#include "model/measures.hpp"
#include "platform/clock.hpp"

RECFN_NAMESPACE_BEGIN
namespace measures {

/// Which sources are on.
struct Sources {
  bool cpu = false;
  bool allocations = false;

  template <class Options>
  static Sources of(const Options& options) noexcept {
    return {options.cpu, options.allocations};
  }
};

struct Totals {
  Waits waits;
  recfn_allocation_counts allocated;
};

/// For one Call::thread_index(), and shared by all observers. Only its thread touches it.
struct StackMeter {
  /// The thread's, as last read.
  WaitsReading reading;
  /// By Call::slot().
  Totals* at_start;
  std::uint32_t slots;
  /// Taken off the thread's totals: what they gained while these scopes were not on it.
  Totals foreign;
  /// Where a source is on for these scopes, for fibers.
  Sources used;
  std::uint64_t set_aside_at;
  Totals first_slots[120];

  RECFN_DETAIL_INLINE Waits waits() const noexcept {
    return {reading.waits.blocked - foreign.waits.blocked,
            reading.waits.preempted - foreign.waits.preempted};
  }
  RECFN_DETAIL_INLINE recfn_allocation_counts allocated() const noexcept {
    const recfn_allocation_counts counts = read_allocations();
    return {counts.allocations - foreign.allocated.allocations,
            counts.bytes - foreign.allocated.bytes};
  }
};

class Meter {
 public:
  /// `clock` is that of the observer's options. Throws std::invalid_argument if a source is not to
  /// be had, and std::bad_alloc.
  Meter(Sources sources, platform::Clock::Function clock);

  bool is_on() const noexcept { return stacks_ != nullptr; }
  const std::vector<Measure>& measures() const noexcept { return measures_; }

  /// Gives the tick at which the call begins. Needs is_on(), as does end().
  RECFN_DETAIL_INLINE std::uint64_t start(const Call& call) const noexcept {
    StackMeter* stack = stacks_[call.thread_index()];
    if (RECFN_DETAIL_UNLIKELY(stack == nullptr || call.slot() >= stack->slots)) {
      stack = make_room(call);
      if (stack == nullptr) return clock_.ticks();
    }
    Totals& at_start = stack->at_start[call.slot()];
    if (sources_.allocations) {
      stack->used.allocations = true;
      at_start.allocated = stack->allocated();
    }
    std::uint64_t now = clock_.ticks();
    if (sources_.cpu) {
      if (RECFN_DETAIL_UNLIKELY(is_due(*stack, now))) now = read_before(*stack, now);
      at_start.waits = stack->waits();
    }
    return now;
  }

  /// False for a call that neither waited nor allocated, as most do not. Otherwise amounts() tells.
  RECFN_DETAIL_INLINE bool end(const Call& call, std::uint64_t now) const noexcept {
    StackMeter* stack = stacks_[call.thread_index()];
    if (RECFN_DETAIL_UNLIKELY(stack == nullptr || call.slot() >= stack->slots)) return false;
    const Totals& at_start = stack->at_start[call.slot()];
    if (sources_.cpu) {
      if (RECFN_DETAIL_UNLIKELY(is_due(*stack, now))) read(*stack, now);
      const Waits waits = stack->waits();
      if (RECFN_DETAIL_UNLIKELY(waits.blocked + waits.preempted !=
                                at_start.waits.blocked + at_start.waits.preempted))
        return true;
    }
    return sources_.allocations && stack->allocated().allocations != at_start.allocated.allocations;
  }

  /// After end() has given true. The wall time among them is only roughly that of `ticks`.
  model::Amounts amounts(const Call& call, std::uint64_t ticks) const noexcept;

 private:
  RECFN_DETAIL_INLINE bool is_due(const StackMeter& stack, std::uint64_t now) const noexcept {
    return (now | users_clock_) >= stack.reading.good_until;
  }

  StackMeter* make_room(const Call& call) const noexcept;
  std::uint64_t read_before(StackMeter& stack, std::uint64_t now) const noexcept;
  void read(StackMeter& stack, std::uint64_t now) const noexcept;

  StackMeter** stacks_ = nullptr;
  Sources sources_;
  /// All ones if the ticks are not those of the built-in clock, so that they never count as early.
  std::uint64_t users_clock_;
  platform::Clock clock_;
  std::vector<Measure> measures_;
};

}  // namespace measures
RECFN_NAMESPACE_END
