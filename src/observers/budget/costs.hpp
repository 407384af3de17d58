// What measuring costs: beforehand, for the budget to plan with, and afterwards, for reports.
#pragma once

#include <recfn/detail/config.hpp>

#include <chrono>

#include "base/units.hpp"
#include "platform/clock.hpp"

RECFN_NAMESPACE_BEGIN
namespace budget {

using base::Seconds;

/// What one call adds to its thread, for one observer.
struct Costs {
  /// Where every call is measured.
  Seconds measured{};
  /// Where few are, so that the CPU predicts neither the branches nor the data.
  Seconds sampled{};
  /// For a call that its site's rate skips.
  Seconds skipped{};
  /// The part of `sampled` that falls between the two readings of the clock, if it is known.
  Seconds inside_sample{};
  /// What PyTorch adds to a call of an operator that it does not skip itself.
  Seconds torch_callback{};
};

/// With a clock of the user's, which is not called more often than a test of theirs would expect.
inline constexpr Costs nominal_costs{Seconds(35e-9), Seconds(170e-9), Seconds(4e-9), Seconds(),
                                     Seconds(400e-9)};

/// The first call that finds nothing observing times real guards, for about a millisecond. Before
/// that, it goes by the speed of the CPU and of the clock. Throws std::bad_alloc.
Costs costs_with(platform::Clock::Function clock);

/// The time that all observers and the library's own threads have taken so far.
std::chrono::nanoseconds overhead_so_far() noexcept;

}  // namespace budget
RECFN_NAMESPACE_END
