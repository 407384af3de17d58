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
  static constexpr std::uint32_t shallow_slots = 120;

  /// As last read, less `foreign`.
  Waits waits;
  /// Until this tick they hold.
  std::uint64_t good_until;
  /// The tick at which they last grew.
  std::uint64_t waited_at;
  /// Taken off the thread's totals: what they gained while these scopes were not on it.
  Totals foreign;
  /// The sources that these scopes have used, for fibers.
  Sources used;
  std::uint64_t set_aside_at;
  /// The totals at the start of each open call, by Call::slot(). `deep` is made when it is needed.
  Totals* deep;
  Totals shallow[shallow_slots];

  RECFN_DETAIL_INLINE Totals* at_start(std::uint32_t slot) noexcept {
    if (RECFN_DETAIL_LIKELY(slot < shallow_slots)) return &shallow[slot];
    return deep != nullptr ? &deep[slot] : nullptr;
  }
  void take(const WaitsReading& reading, std::uint64_t now) noexcept;
  recfn_allocation_counts allocated() const noexcept;
};

/// What the sources that are on add to a call which comes long after the last, for the budget.
std::chrono::nanoseconds added_cost() noexcept;

class Meter {
 public:
  /// `clock` is that of the observer's options. Throws std::invalid_argument if a source is not to
  /// be had, and std::bad_alloc.
  Meter(Sources sources, platform::Clock::Function clock);
  Meter(const Meter&) = delete;
  Meter& operator=(const Meter&) = delete;
  ~Meter();

  bool is_on() const noexcept { return stacks_ != nullptr; }
  const std::vector<Measure>& measures() const noexcept { return measures_; }

  /// Whether the two quick forms below apply: only `cpu` is on, and the clock is the CPU's counter.
  bool is_quick() const noexcept {
    return sources_.cpu && !sources_.allocations && clock_.is_counter();
  }

  /// Gives the tick at which a synchronous call begins. Needs is_on(), as do the rest.
  std::uint64_t start(const Call& call) const noexcept;
  /// False for a call that neither waited nor allocated, as most do not. Otherwise amounts() tells.
  bool end(const Call& call, std::uint64_t now) const noexcept;
  /// After end() has given true. The wall time among them is only roughly that of `ticks`.
  model::Amounts amounts(const Call& call, std::uint64_t ticks) const noexcept;

  /// False if it takes start() to begin the call.
  RECFN_DETAIL_INLINE bool try_start(const Call& call, std::uint64_t& now) const noexcept {
    StackMeter* stack = stacks_[call.thread_index()];
    if (RECFN_DETAIL_UNLIKELY(stack == nullptr || call.slot() >= StackMeter::shallow_slots))
      return false;
    // The slot mostly has them from its last call. A store here would hold up the caller's loads.
    if (RECFN_DETAIL_UNLIKELY(stack->shallow[call.slot()].waits != stack->waits)) return false;
    now = platform::read_counter();
    return RECFN_DETAIL_LIKELY(now < stack->good_until);
  }

  /// True if end() would give false, and need not be called.
  RECFN_DETAIL_INLINE bool try_end(const Call& call, std::uint64_t begin,
                                   std::uint64_t now) const noexcept {
    const StackMeter* stack = stacks_[call.thread_index()];
    return RECFN_DETAIL_LIKELY(stack != nullptr && now < stack->good_until &&
                               begin > stack->waited_at);
  }

 private:
  StackMeter* make_room(const Call& call) const noexcept;
  /// A tick of the built-in clock, for one of the observer's.
  std::uint64_t built_in(std::uint64_t now) const noexcept {
    return has_users_clock_ ? platform::Clock().ticks() : now;
  }

  StackMeter** stacks_ = nullptr;
  Sources sources_;
  bool has_users_clock_;
  platform::Clock clock_;
  std::vector<Measure> measures_;
};

}  // namespace measures
RECFN_NAMESPACE_END
