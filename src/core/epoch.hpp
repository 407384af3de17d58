// The epoch names one state of the registry and of the sites' rates. Raising it makes every thread
// plan again, and wakes every muted site.
#pragma once

#include <recfn/detail/config.hpp>

#include <atomic>
#include <cstdint>

RECFN_NAMESPACE_BEGIN
namespace detail {

/// A ticket is an epoch plus a countdown that is less than this.
inline constexpr std::uint64_t epoch_step = std::uint64_t{1} << 16;
inline constexpr std::uint64_t longest_countdown = epoch_step - 1;

/// The newest epoch, even while guards see 0. Those of guards follow it at once.
alignas(64) inline std::atomic<std::uint64_t> latest_epoch{std::uint64_t{1} << 63};

inline std::uint64_t next_epoch() noexcept {
  return latest_epoch.fetch_add(epoch_step) + epoch_step;
}

/// Pairs with raise_epoch(), so that the caller sees all changes up to that epoch.
inline std::uint64_t published_epoch() noexcept {
  return __atomic_load_n(&recfn_guards.epoch, __ATOMIC_SEQ_CST);
}

/// Takes no lock. Only the registry, under its own, may raise it from 0.
inline void raise_epoch(bool even_from_zero = false) noexcept {
  const std::uint64_t raised = next_epoch();
  std::uint64_t seen = published_epoch();
  while ((seen != 0 || even_from_zero) && seen < raised &&
         !__atomic_compare_exchange_n(&recfn_guards.epoch, &seen, raised, true, __ATOMIC_SEQ_CST,
                                      __ATOMIC_SEQ_CST)) {
  }
}

}  // namespace detail
RECFN_NAMESPACE_END
