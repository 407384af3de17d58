// Numbers and users' text, made fit to print. Nothing here depends on the locale.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <recfn/timer/measurement.hpp>

RECFN_NAMESPACE_BEGIN
namespace timing {

/// From this IQR / median on, a measurement carries a warning.
inline constexpr double noisy_spread = 0.10;

struct TimeUnit {
  std::string_view symbol;
  std::string_view name;
  double seconds;

  double count(Seconds time) const { return time.count() / seconds; }
};

/// The largest of ns, us, ms and s that `time` holds at least once, or else ns.
TimeUnit unit_for(Seconds time);

/// How many decimals show `figures` significant figures of `value`: 0 to 12.
int decimals_for(double value, int figures);

/// Valid UTF-8 that cannot steer a terminal or break XML: stray bytes, control characters that are
/// not in `keep`, and direction overrides are spelled out, as in \x1b.
std::string printable(std::string_view text, std::string_view keep = "");

/// The columns that printable text takes in a terminal.
std::size_t display_width(std::string_view text);

}  // namespace timing
RECFN_NAMESPACE_END
