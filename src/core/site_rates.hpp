// An observer's table of thresholds, one for each site. It holds both the verdict of the filters
// and the site's own rate. Being the observer's, it never speaks for the observers of other
// threads.
#pragma once

#include <cstdint>

#include "core/record.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {

/// Throws std::invalid_argument, naming `what` and the value, unless the rate is in [0, 1].
void check_rate(const char* what, double rate);

/// Fills the table for all sites so far, so that guards seen before need not write to it. False
/// without memory.
bool prepare_site_table(Record& record) noexcept;

/// The site's threshold, worked out now if need be. The observer must be known to be alive.
std::uint64_t resolve_site(Record& record, std::uint32_t site_id) noexcept;

/// The observer must be known to be alive. Throws std::invalid_argument.
void set_site_rate(Record& record, std::uint32_t site_id, double rate);

}  // namespace detail
RECFN_NAMESPACE_END
