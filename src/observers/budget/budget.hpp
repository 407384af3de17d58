// The overhead budget of the process. The observers under it share one rate for each site. A thread
// feeds a Controller with the calls that their callbacks counted, and hands its plan to the core.
#pragma once

#include <recfn/observer.hpp>

#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

#include "observers/budget/throttle.hpp"
#include "platform/clock.hpp"

RECFN_NAMESPACE_BEGIN
namespace budget {

class Budget;

/// Throws std::invalid_argument unless it is in [0, 1].
double checked_share(double overhead_budget);

/// What became of a site's calls since some moment.
struct SiteHistory {
  bool throttled = false;
  bool muted = false;
  /// The share of its calls that is measured now.
  double rate = 1;
};

/// How an observer's callbacks, and its readers, reach the budget. Any thread may use it, for good.
class BudgetLink {
 public:
  /// Observers with the same clock share a budget. Throws std::bad_alloc.
  BudgetLink(platform::Clock::Function clock, double base_rate);

  /// False while no observer asks for a budget.
  RECFN_DETAIL_INLINE bool in_force() const noexcept {
    return in_force_->load(std::memory_order_acquire);
  }
  /// In a start callback.
  Sample begin(const Call& call) const noexcept {
    return in_force() ? throttle_->begin(call, base_rate_)
                      : Sample{1, call.weight() * base_rate_ > 1.5};
  }

  /// The present moment, for history().
  std::uint32_t moment() const noexcept;
  SiteHistory history(std::uint32_t site, std::uint32_t since) const noexcept;
  /// The same by site. The last entry also stands for all later sites.
  std::vector<SiteHistory> histories(std::uint32_t since) const;

  /// Takes a step now if one is nearly due, so that a run on a clock of the user's is repeatable.
  void step() const noexcept;

 private:
  friend class Membership;

  Budget* budget_;
  Throttle* throttle_;
  const std::atomic<bool>* in_force_;
  double base_rate_;
};

/// Keeps an observer with sampling_sites under the budget, which is the lowest that any asks for.
class Membership {
 public:
  /// With a `share` of 0 it asks for none. Sites that match `exempt` are never throttled. The
  /// handle must outlive this. Throws std::system_error and std::bad_alloc.
  Membership(const BudgetLink& link, ObserverHandle& handle, double share,
             std::vector<std::string> exempt = {});
  Membership(const Membership&) = delete;
  Membership& operator=(const Membership&) = delete;
  ~Membership();

 private:
  friend class Budget;

  Budget& budget_;
  ObserverHandle& handle_;
  double share_;
  std::vector<std::string> exempt_;
  std::size_t exempted_ = 0;
  Membership* next_ = nullptr;
};

}  // namespace budget
RECFN_NAMESPACE_END
