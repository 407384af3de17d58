// The epoch names one state of the registry and of the sites' rates. Raising it makes every thread
// plan again, and wakes every muted site.
#pragma once

#include <recfn/detail/config.hpp>

#include <atomic>
#include <cstdint>

#include "base/atomic_access.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {

/// A ticket is an epoch plus a countdown that is less than this.
inline constexpr std::uint64_t epoch_step = std::uint64_t{1} << 16;
inline constexpr std::uint64_t longest_countdown = epoch_step - 1;

/// The newest epoch, even while guards see 0. Those of guards follow it at once. Only a guard's
/// test for equality may read it without taking the mark off.
alignas(64) inline std::atomic<std::uint64_t> latest_epoch{std::uint64_t{1} << 63};

/// Another process brings guards into the library by storing this byte at the top of both epochs.
/// One byte, so that it cannot undo a change that this process makes at the same time. A marked
/// epoch is above every ticket and muted site, and equals that of no plan.
inline constexpr std::uint8_t epoch_mark = 0xC0;

constexpr bool is_marked(std::uint64_t epoch) noexcept { return epoch >> 56 == epoch_mark; }

constexpr std::uint64_t without_mark(std::uint64_t epoch) noexcept {
  return epoch == std::uint64_t{epoch_mark} << 56 ? 0 : epoch & ~(std::uint64_t{1} << 62);
}

/// Set as the library is loaded. Every guard calls it until the marks are cleared.
using MarkHandler = void (*)(const recfn_site& site, const char* function) noexcept;
inline std::atomic<MarkHandler> on_marked_epoch{nullptr};

inline void clear_epoch_marks() noexcept {
  latest_epoch.fetch_and(without_mark(~std::uint64_t{0}));
  std::uint64_t seen = recfn_epoch();
  while (is_marked(seen) &&
         !base::compare_exchange_weak(recfn_guards.epoch, seen, without_mark(seen))) {
  }
}

inline std::uint64_t next_epoch() noexcept {
  return without_mark(latest_epoch.fetch_add(epoch_step) + epoch_step);
}

/// Pairs with raise_epoch(), so that the caller sees all changes up to that epoch.
inline std::uint64_t published_epoch() noexcept {
  return without_mark(base::load<base::seq_cst>(recfn_guards.epoch));
}

/// Takes no lock. Only the registry, under its own, may raise it from 0.
inline void raise_epoch(bool even_from_zero = false) noexcept {
  const std::uint64_t raised = next_epoch();
  std::uint64_t seen = base::load<base::seq_cst>(recfn_guards.epoch);
  while ((without_mark(seen) != 0 || even_from_zero) && without_mark(seen) < raised &&
         !base::compare_exchange_weak(recfn_guards.epoch, seen, raised)) {
  }
}

}  // namespace detail
RECFN_NAMESPACE_END
