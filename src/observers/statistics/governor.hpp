// Puts a BudgetController to work: feeds it the threads' counts, and hands its periods to the core.
#pragma once

#include <recfn/observer.hpp>

#include <atomic>
#include <chrono>
#include <cstdint>

#include "observers/statistics/budget.hpp"
#include "observers/statistics/store.hpp"
#include "platform/clock.hpp"

RECFN_NAMESPACE_BEGIN
namespace stats {

/// Only count() may be called from callbacks; the rest needs one caller at a time.
class Governor {
 public:
  /// `base_rate` is what the other forms of sampling let through. Throws std::bad_alloc.
  Governor(double budget, double base_rate, const Costs& costs, const platform::Clock& clock);
  Governor(const Governor&) = delete;
  Governor& operator=(const Governor&) = delete;
  ~Governor();

  /// Counts a sample as it starts, and says whether its site is thinned.
  bool count(Shard& shard, const Call& call) noexcept {
    const double calls = call.weight() * base_rate_;
    if (SiteUse* use = shard.use_of(call.site_id())) {
      use->calls.add(calls);
      if (RECFN_DETAIL_UNLIKELY(use->until_check-- == 0)) check_for_burst(*use, call);
    }
    return calls > 1.5;
  }

  /// Does nothing if the last step was too recent.
  void step(const Store& store, ObserverHandle& handle);

  /// The share of calls that is measured now.
  double rate_of(std::uint32_t site) const noexcept;
  /// Whether a site, or any site, has been thinned since the last forget().
  bool has_thinned(std::uint32_t site) const noexcept;
  bool has_thinned() const noexcept;
  void forget() noexcept;

 private:
  struct SiteState {
    std::atomic<std::uint32_t> period;  // 0 stands for 1.
    std::atomic<bool> thinned;
  };

  void check_for_burst(SiteUse& use, const Call& call) noexcept;
  std::uint32_t period_of(std::uint32_t site) const noexcept;
  void note_period(std::uint32_t site, std::uint32_t period) noexcept;

  double base_rate_;
  platform::Clock clock_;
  SiteState* sites_;
  std::atomic<std::uint32_t> sites_in_use_{0};
  BudgetController controller_;
  std::chrono::nanoseconds last_step_;
};

}  // namespace stats
RECFN_NAMESPACE_END
