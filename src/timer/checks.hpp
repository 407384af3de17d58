// Refuses nonsense arguments by name, in the same words everywhere.
#pragma once

#include <string_view>

#include <recfn/timer/measurement.hpp>

RECFN_NAMESPACE_BEGIN
namespace timing {

/// Throws std::invalid_argument: "recfn: <name> must be <expected>, not <value>".
[[noreturn]] void refuse(std::string_view name, std::string_view expected, double value);

/// These refuse infinities and NaN too.
void require_positive(std::string_view name, double value);
void require_not_negative(std::string_view name, double value);
void require_run_times(Seconds min_run_time, Seconds max_run_time);

}  // namespace timing
RECFN_NAMESPACE_END
