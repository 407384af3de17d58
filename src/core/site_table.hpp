// Gives each guard a small number, and keeps copies of its strings. Guards that look the same share
// a number, so a plugin that is loaded again and again uses up no more of them.
#pragma once

#include <recfn/site.hpp>

#include <cstdint>

#include "base/atomic_access.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {

/// A site's key is 0 until it has an id. Then it is the id for a synchronous scope, and the id's
/// negative for any other site.
inline std::int32_t site_key(const recfn_site& site) noexcept {
  return base::load<base::acquire>(site.key);  // Pairs with enrol_site().
}
constexpr bool is_key_of_scope(std::int32_t key) noexcept { return key > 0; }
constexpr std::uint32_t id_in_key(std::int32_t key) noexcept {
  return static_cast<std::uint32_t>(key < 0 ? -key : key);
}

/// Sets the key. False, and counted, at the limit or without memory. Takes no lock.
bool enrol_site(recfn_site& site, const char* function, bool from_torch = false) noexcept;

/// All ids so far are below this.
std::uint32_t site_id_bound() noexcept;

/// Null for an id that has no site, or none yet.
const SiteInfo* find_site(std::uint32_t id) noexcept;

}  // namespace detail
RECFN_NAMESPACE_END
