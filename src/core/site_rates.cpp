#include "core/site_rates.hpp"

#include <stdexcept>
#include <string>

#include "base/atomic_access.hpp"
#include "base/share.hpp"
#include "core/quiescence.hpp"
#include "core/registry.hpp"
#include "core/site_table.hpp"
#include "platform/memory.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {
namespace {

std::uint64_t first_threshold(const ObserverSpec& spec, const SiteInfo& site) noexcept {
  const bool wanted =
      base::passes_filter(spec.categories, spec.excluded_categories, {site.category}) &&
      (site.dynamic_name || takes_name(spec, base::SiteName::of(site)));
  return wanted ? Threshold::of(spec.site_rate) : Threshold::filtered;
}

// The observer must be known to be alive.
std::uint64_t resolve_site(ObserverSlot& slot, std::uint32_t site_id) noexcept {
  SiteThreshold& cell = slot.site_table.load()[site_id];
  std::uint64_t known = cell.load();
  if (known != Threshold::unknown) return known;
  const std::uint64_t first = first_threshold(slot.spec, site_info(site_id));
  return cell.compare_exchange_strong(known, first) ? first : known;
}

}  // namespace

bool prepare_site_table(ObserverSlot& slot) noexcept {
  SiteThreshold* table = slot.site_table.load();
  if (table == nullptr) {
    table = static_cast<SiteThreshold*>(
        platform::allocate_pages(limits::sites * sizeof(SiteThreshold)));
    if (table == nullptr) return false;
    slot.site_table.store(table);
  }
  const std::uint32_t bound = site_id_bound();
  for (std::uint32_t id = 1; id < bound; ++id) {
    const SiteInfo* site = find_site(id);
    table[id].store(site != nullptr ? first_threshold(slot.spec, *site) : Threshold::unknown,
                    std::memory_order_relaxed);
  }
  return true;
}

bool takes_name(const ObserverSpec& spec, const base::SiteName& name) noexcept {
  return base::passes_filter(spec.names, spec.excluded_names, name);
}

std::uint64_t meet_site(ThreadState& thread, ObserverSlot& slot, std::uint32_t site_id) noexcept {
  const bool alive = still_starts(thread.hazards[0], &slot, thread.plan.checked_epoch);
  const std::uint64_t threshold = alive ? resolve_site(slot, site_id) : Threshold::filtered;
  mark_busy(thread.hazards[0]);
  return threshold;
}

// What is read here may change at any time, but each change that could make the site wanted is
// followed by a later epoch. tests/model_check/mute.pml checks this.
void mute_unless_wanted(ThreadState& thread, recfn_site& site, std::uint32_t site_id) noexcept {
  const std::uint64_t epoch = thread.plan.epoch;
  // One less than the epoch mutes nothing, and spares later calls the search.
  if (base::load<base::relaxed>(site.muted_in) >= epoch - 1) return;
  const auto kind = static_cast<Kind>(site.kind);
  bool wanted = false;
  for (ObserverSlot* slot = Registry::newest_slot(); slot && !wanted; slot = slot->next) {
    if (!slot->starts_in(epoch)) continue;
    const std::uint32_t flags = slot->flags.load();
    // Any scope may be the root of a tree, whatever the filters say.
    wanted =
        ((flags & samples_roots) != 0 && kind <= Kind::async) ||
        (takes_kind(flags, kind) && slot->call_rate.load() != 0 &&
         ((flags & chooses_by_site) == 0 || meet_site(thread, *slot, site_id) > Threshold::zero));
  }
  base::store<base::relaxed>(site.muted_in, wanted ? epoch - 1 : epoch);
}

void set_site_rate(ObserverSlot& slot, std::uint32_t site_id, double rate) {
  base::check_share("a site's sampling rate", rate);
  if ((slot.spec.wants & wants_site_rates) == 0) {
    throw std::invalid_argument("recfn: set_site_rate needs an observer with sampling_sites()");
  }
  if (find_site(site_id) == nullptr) {
    throw std::invalid_argument("recfn: no site has the id " + std::to_string(site_id));
  }
  if (resolve_site(slot, site_id) == Threshold::filtered) return;
  const std::uint64_t before = slot.site_table.load()[site_id].exchange(Threshold::of(rate));
  // Until the first rate below 1, plans leave the table out.
  const bool first = rate < 1 && (slot.flags.load() & chooses_by_site) == 0;
  if (first) slot.flags.fetch_or(chooses_by_site);
  if (first || (before == Threshold::zero && rate > 0)) raise_epoch();
}

}  // namespace detail
RECFN_NAMESPACE_END
