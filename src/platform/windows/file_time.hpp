// Windows counts time in steps of 100 ns, and dates from 1601.
#pragma once

#include <chrono>
#include <cstdint>

#include "base/windows/api.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {

inline std::int64_t steps_in(FILETIME time) noexcept {
  return static_cast<std::int64_t>(std::uint64_t{time.dwHighDateTime} << 32 | time.dwLowDateTime);
}

inline std::chrono::nanoseconds duration_of(FILETIME time) noexcept {
  return std::chrono::nanoseconds(100 * steps_in(time));
}

inline std::chrono::nanoseconds since_unix_epoch(FILETIME date) noexcept {
  constexpr std::int64_t unix_epoch = 116'444'736'000'000'000;
  return std::chrono::nanoseconds(100 * (steps_in(date) - unix_epoch));
}

}  // namespace platform
RECFN_NAMESPACE_END
