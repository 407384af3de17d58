// Gives each guard a small number, and keeps copies of its strings. Guards that look the same share
// a number, so a plugin that is loaded again and again uses up no more of them.
#pragma once

#include <recfn/detail/site_record.hpp>

#include <cstdint>

RECFN_NAMESPACE_BEGIN
namespace detail {

/// Sets site.id, and returns it; 0 at the limit or without memory. Takes no lock.
std::uint32_t enrol_site(const Site& site, const char* function) noexcept;

/// All ids so far are below this.
std::uint32_t site_id_bound() noexcept;

/// Null for an id that has no site, or none yet.
const SiteInfo* find_site(std::uint32_t id) noexcept;

}  // namespace detail
RECFN_NAMESPACE_END
