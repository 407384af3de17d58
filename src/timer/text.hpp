// Numbers and users' text, made fit to print. Nothing here depends on the locale.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <recfn/timer/measurement.hpp>

#include "base/text.hpp"
#include "base/units.hpp"

RECFN_NAMESPACE_BEGIN
namespace timing {

/// From this IQR / median on, a measurement carries a warning.
inline constexpr double noisy_spread = 0.10;

using base::display_width;
using base::TimeUnit;
using base::unit_for;

/// How many decimals show `figures` significant figures of `value`: 0 to 12.
int decimals_for(double value, int figures);

/// Valid UTF-8 that cannot steer a terminal or break XML: stray bytes, control characters that are
/// not in `keep`, and direction overrides are spelled out, as in \x1b.
std::string printable(std::string_view text, std::string_view keep = "");

}  // namespace timing
RECFN_NAMESPACE_END
