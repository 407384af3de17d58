// Decides how seldom each site must be measured to meet an overhead budget. It has no clock and no
// thread: it is told how often sites were called, and answers with periods. A site with period N is
// measured on one call in N, at random, so weights are whole numbers.
#pragma once

#include <recfn/detail/config.hpp>

#include <chrono>
#include <cstdint>
#include <vector>

RECFN_NAMESPACE_BEGIN
namespace stats {

using Seconds = std::chrono::duration<double>;

/// What one call adds to its thread.
struct Costs {
  /// Where every call is measured.
  Seconds measured{};
  /// Where few are, so that the CPU predicts neither the branches nor the data.
  Seconds sampled{};
  Seconds skipped{};
  /// The part of `sampled` that falls between the two readings of the clock, if it is known.
  Seconds inside_sample{};
};

struct SiteLoad {
  std::uint32_t thread = 0;
  std::uint32_t site = 0;
  double calls = 0;
};

struct SitePeriod {
  std::uint32_t site = 0;
  std::uint32_t period = 1;
};

class BudgetController {
 public:
  static constexpr std::chrono::milliseconds step_time{50};
  /// A site keeps about this many samples a second on each thread, whatever the budget.
  static constexpr double least_samples_per_second = 200;
  static constexpr std::uint32_t longest_period = 1U << 20;

  BudgetController(double budget, const Costs& costs) noexcept;

  /// Takes the calls made in the last `elapsed`, skipped ones included. Gives the sites whose
  /// period is to be over 1, in order of their ids.
  std::vector<SitePeriod> step(Seconds elapsed, std::vector<SiteLoad> loads);

  /// A burst cannot wait for the next step, so a thread asks after this many samples of a site.
  std::uint32_t samples_between_brakes() const noexcept { return samples_between_brakes_; }
  /// The period for a site that gave that many samples in `elapsed`; never a shorter one.
  std::uint32_t brake(std::uint32_t period, Seconds elapsed) const noexcept;

 private:
  using Loads = std::vector<SiteLoad>;

  void remember(Loads loads);
  double most_samples_per_site(Loads::const_iterator hottest, Loads::const_iterator end) const;

  double budget_;
  Costs costs_;
  std::uint32_t samples_between_brakes_;
  Loads demand_;  // In calls a second; by thread, hottest first.
};

}  // namespace stats
RECFN_NAMESPACE_END
