#include "observers/statistics/governor.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include "platform/errno_keeper.hpp"
#include "platform/memory.hpp"

RECFN_NAMESPACE_BEGIN
namespace stats {

Governor::Governor(double budget, double base_rate, const Costs& costs,
                   const platform::Clock& clock)
    : base_rate_(base_rate),
      clock_(clock),
      sites_(static_cast<SiteState*>(platform::allocate_pages(limits::sites * sizeof(SiteState)))),
      controller_(budget, costs),
      last_step_(clock.point().time) {
  if (sites_ == nullptr) throw std::bad_alloc();
}

Governor::~Governor() { platform::free_pages(sites_, limits::sites * sizeof(SiteState)); }

// A brake sets the rate and then notes it, and a step notes it and then sets it. So whichever way
// they race, a lowered rate is on record, and the next step puts it right.
void Governor::check_for_burst(SiteUse& use, const Call& call) noexcept {
  const std::uint64_t now = clock_.ticks();
  const std::uint64_t before = std::exchange(use.checked_at, now);
  use.until_check = controller_.samples_between_brakes() - 1;
  if (before == 0 || now <= before) return;

  const Seconds elapsed(static_cast<double>(now - before) * clock_.period() * 1e-9);
  const std::uint32_t period = period_of(call.site_id());
  const std::uint32_t longer = controller_.brake(period, elapsed);
  if (longer == period) return;
  const platform::ErrnoKeeper keeper;
  call.set_site_rate(call.site_id(), 1.0 / longer);
  note_period(call.site_id(), longer);
}

void Governor::step(const Store& store, ObserverHandle& handle) {
  const std::chrono::nanoseconds now = clock_.point().time;
  last_step_ = std::min(last_step_, now);
  if (now - last_step_ < BudgetController::step_time / 2) return;

  std::vector<SiteLoad> loads;
  store.for_each_shard([&](const Shard& shard) {
    shard.sites().for_each([&](SiteUse& use) {
      const double calls = use.calls.get();
      if (calls == use.calls_seen) return;
      const auto site = static_cast<std::uint32_t>(use.links.key);
      loads.push_back({shard.thread_index(), site, calls - std::exchange(use.calls_seen, calls)});
    });
  });
  const std::vector<SitePeriod> plan =
      controller_.step(now - std::exchange(last_step_, now), std::move(loads));

  const std::uint32_t end = std::max(sites_in_use_.load(), plan.empty() ? 0 : plan.back().site + 1);
  auto planned = plan.begin();
  for (std::uint32_t site = 0; site < end; ++site) {
    const bool in_plan = planned != plan.end() && planned->site == site;
    const std::uint32_t period = in_plan ? (planned++)->period : 1;
    if (period == 1 && period_of(site) == 1) continue;
    note_period(site, period);
    handle.set_site_rate(site, 1.0 / period);
  }
}

double Governor::rate_of(std::uint32_t site) const noexcept { return base_rate_ / period_of(site); }

bool Governor::has_thinned(std::uint32_t site) const noexcept {
  return sites_[site].thinned.load() || period_of(site) > 1;
}

bool Governor::has_thinned() const noexcept {
  for (std::uint32_t site = sites_in_use_.load(); site-- > 0;) {
    if (has_thinned(site)) return true;
  }
  return false;
}

void Governor::forget() noexcept {
  for (std::uint32_t site = sites_in_use_.load(); site-- > 0;) {
    if (sites_[site].thinned.load()) sites_[site].thinned.store(period_of(site) > 1);
  }
}

std::uint32_t Governor::period_of(std::uint32_t site) const noexcept {
  return std::max(sites_[site].period.load(), 1U);
}

void Governor::note_period(std::uint32_t site, std::uint32_t period) noexcept {
  sites_[site].period.store(period);
  sites_[site].thinned.store(true);
  std::uint32_t in_use = sites_in_use_.load();
  while (in_use <= site && !sites_in_use_.compare_exchange_weak(in_use, site + 1)) {
  }
}

}  // namespace stats
RECFN_NAMESPACE_END
