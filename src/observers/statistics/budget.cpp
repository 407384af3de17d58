#include "observers/statistics/budget.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

RECFN_NAMESPACE_BEGIN
namespace stats {
namespace {

// Demand rises at once and falls by this factor each step, so that a short pause does not bring
// back the full cost.
constexpr double demand_decay = 0.25;

// Skipped calls are paid for first, but cannot be made cheaper: samples always get this share.
constexpr double least_share_for_samples = 0.25;

std::uint32_t whole_period(double period) noexcept {
  return static_cast<std::uint32_t>(
      std::clamp<double>(std::ceil(period), 1, BudgetController::longest_period));
}

}  // namespace

BudgetController::BudgetController(double budget, const Costs& costs) noexcept
    : budget_(budget),
      costs_(costs),
      samples_between_brakes_(static_cast<std::uint32_t>(
          std::clamp(budget * (step_time / costs.measured), 1024.0, 65536.0))) {}

std::vector<SitePeriod> BudgetController::step(Seconds elapsed, std::vector<SiteLoad> loads) {
  for (SiteLoad& load : loads) load.calls /= elapsed.count();
  remember(std::move(loads));

  std::vector<SitePeriod> periods;
  for (auto first = demand_.cbegin(); first != demand_.cend();) {
    const auto end = std::find_if(
        first, demand_.cend(), [&](const SiteLoad& load) { return load.thread != first->thread; });
    const double most = most_samples_per_site(first, end);
    for (; first != end && first->calls > most; ++first) {
      periods.push_back({first->site, whole_period(first->calls / most)});
    }
    first = end;
  }

  // A rate holds for all threads, so the one that needs the longest period decides.
  std::sort(periods.begin(), periods.end(), [](const SitePeriod& a, const SitePeriod& b) {
    return std::tie(a.site, b.period) < std::tie(b.site, a.period);
  });
  const auto same_site = [](const SitePeriod& a, const SitePeriod& b) { return a.site == b.site; };
  periods.erase(std::unique(periods.begin(), periods.end(), same_site), periods.end());
  return periods;
}

std::uint32_t BudgetController::brake(std::uint32_t period, Seconds elapsed) const noexcept {
  const Seconds spent = samples_between_brakes_ * costs_.measured;
  // The margin keeps the brake off while the steps hold a site near the budget.
  if (elapsed <= Seconds::zero() || spent <= 2 * budget_ * elapsed) return period;
  const double allowed =
      std::max(budget_ * (elapsed / costs_.sampled), least_samples_per_second * elapsed.count());
  return std::max(period, whole_period(period * (samples_between_brakes_ / allowed)));
}

void BudgetController::remember(Loads loads) {
  for (SiteLoad old : demand_) {
    old.calls *= demand_decay;
    if (old.calls > least_samples_per_second) loads.push_back(old);
  }
  std::sort(loads.begin(), loads.end(), [](const SiteLoad& a, const SiteLoad& b) {
    return std::tie(a.thread, a.site, b.calls) < std::tie(b.thread, b.site, a.calls);
  });
  const auto same_place = [](const SiteLoad& a, const SiteLoad& b) {
    return a.thread == b.thread && a.site == b.site;
  };
  loads.erase(std::unique(loads.begin(), loads.end(), same_place), loads.end());
  std::sort(loads.begin(), loads.end(), [](const SiteLoad& a, const SiteLoad& b) {
    return std::tie(a.thread, b.calls) < std::tie(b.thread, a.calls);
  });
  demand_ = std::move(loads);
}

// Thins one site after another, hottest first, until the rest fit unthinned. The thinned ones get
// equal numbers of samples, and so equal precision.
double BudgetController::most_samples_per_site(Loads::const_iterator hottest,
                                               Loads::const_iterator end) const {
  double whole_calls = 0;
  for (auto load = hottest; load != end; ++load) whole_calls += load->calls;
  if (whole_calls * costs_.measured.count() <= budget_) return hottest->calls;

  double thinned_calls = 0;
  double most = 0;
  for (auto load = hottest; load != end; ++load) {
    whole_calls -= load->calls;
    thinned_calls += load->calls;
    const double available = std::max(budget_ - thinned_calls * costs_.skipped.count(),
                                      budget_ * least_share_for_samples);
    const auto thinned_sites = static_cast<double>(load - hottest + 1);
    most = (available - whole_calls * costs_.measured.count()) /
           (thinned_sites * costs_.sampled.count());
    if (load + 1 != end && most >= (load + 1)->calls) break;
  }
  return std::max(most, least_samples_per_second);
}

}  // namespace stats
RECFN_NAMESPACE_END
