// The units in which times are shown.
#pragma once

#include <chrono>
#include <string_view>

#include "base/namespace.hpp"

RECFN_BASE_BEGIN

using Seconds = std::chrono::duration<double>;

struct TimeUnit {
  std::string_view symbol;
  std::string_view name;
  double seconds;

  constexpr double count(Seconds time) const { return time.count() / seconds; }
};

/// The largest of ns, us, ms and s that `time` holds at least once, or else ns.
constexpr TimeUnit unit_for(Seconds time) {
  if (time.count() >= 1) return {"s", "seconds", 1};
  if (time.count() >= 1e-3) return {"ms", "milliseconds", 1e-3};
  if (time.count() >= 1e-6) return {"us", "microseconds", 1e-6};
  return {"ns", "nanoseconds", 1e-9};
}

RECFN_BASE_END
