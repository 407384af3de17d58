// Decides how each site must be measured to meet an overhead budget. It has no clock and no thread:
// it is told how often sites are called, and answers with a plan.
#pragma once

#include <recfn/detail/config.hpp>

#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "observers/budget/costs.hpp"

RECFN_NAMESPACE_BEGIN
namespace budget {

struct SiteLoad {
  std::uint32_t thread = 0;
  std::uint32_t site = 0;
  /// In a second, skipped ones included. A call counts once for each observer that could take it.
  double calls = 0;
  /// Of a call; 0 if unknown.
  Seconds duration{};
  /// It is measured in full, whatever that costs.
  bool exempt = false;
  /// PyTorch can skip its calls for next to nothing, but only at one rate for all such sites.
  bool torch_op = false;
};

/// A site with period N is measured on one call in N, at random. If it is muted, that is so only
/// during a look: a short time in which all muted sites are woken.
struct Throttling {
  std::uint32_t period = 1;
  bool muted = false;

  bool operator==(const Throttling& other) const noexcept {
    return period == other.period && muted == other.muted;
  }
};

struct ThrottledSite {
  std::uint32_t site = 0;
  Throttling throttling{};
};

struct Plan {
  /// In order of their ids. All other sites are measured in full.
  std::vector<ThrottledSite> sites{};
  /// The share of the time that looks may take up.
  double look_share = 0.5;
  /// The exempt sites alone cost more than the budget.
  bool exceeded = false;
  /// PyTorch is to hand over one operator call in this many.
  std::uint32_t torch_op_period = 1;
};

class Controller {
 public:
  /// A site with no more calls than this in a second is measured in full, whatever the budget. The
  /// number is lower where more than 100 sites are in use.
  static constexpr double least_samples_per_second = 200;
  static constexpr std::uint32_t longest_period = UINT16_MAX;

  struct Activity {
    /// The CPUs that the process keeps busy. All threads together may spend the budget's share of
    /// that, and each thread its share of the wall time.
    double busy_cpus = 1e9;
    /// What is left of a site's earlier load if it has less now. Loads rise at once and fall by
    /// steps, so that a short pause does not bring back the full cost.
    double decay = 0.25;
    /// The CPUs that measuring has kept busy since the last step, if that is known.
    std::optional<double> spent{};
  };

  Controller(double budget, const Costs& costs) noexcept : budget_(budget), costs_(costs) {}

  Plan step(std::vector<SiteLoad> loads, const Activity& activity);

  /// For a burst that cannot wait for the next step: what one site with that many calls in a second
  /// needs.
  Throttling brake(double calls) const noexcept;

 private:
  using Loads = std::vector<SiteLoad>;

  void remember(Loads loads, double decay);
  void plan_within(double allowance, Loads loads, Plan& plan) const;
  double plan_torch_ops(double allowance, Loads& loads, Plan& plan) const;
  void settle_torch_ops(Plan& plan);
  double plan_muting(double allowance, Loads& throttled, Plan& plan) const;
  std::uint32_t period_for(double calls, double allowance) const noexcept;

  double budget_;
  Costs costs_;
  /// How many times more than `costs_` measuring turns out to cost in this program.
  double excess_ = 1;
  std::uint32_t torch_op_period_ = 1;
  std::set<std::uint32_t> torch_op_sites_;
  Loads demand_;  // By thread, and then by site.
};

}  // namespace budget
RECFN_NAMESPACE_END
