// An observer's table of thresholds, one for each site. It holds both the verdict of the filters
// and the site's own rate. A site that no observer's table lets through is muted.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/site_name.hpp"
#include "core/observer_slot.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {

struct ThreadState;

/// Fills the table for all sites so far, so that guards seen before need not write to it. False
/// without memory.
bool prepare_site_table(ObserverSlot& slot) noexcept;

bool takes_name(const ObserverSpec& spec, const base::SiteName& name) noexcept;

/// The site's threshold, worked out now if need be; `filtered` if the observer of the thread's
/// epoch takes no more starts. The thread must be busy.
std::uint64_t meet_site(ThreadState& thread, ObserverSlot& slot, std::uint32_t site_id) noexcept;

/// Mutes the site for the thread's epoch, unless an observer of any thread could take a call of it.
/// The thread must be busy.
void mute_unless_wanted(ThreadState& thread, recfn_site& site, std::uint32_t site_id) noexcept;

/// The observer must be known to be alive. Throws std::invalid_argument.
void set_site_rate(ObserverSlot& slot, std::uint32_t site_id, double rate);

}  // namespace detail
RECFN_NAMESPACE_END
