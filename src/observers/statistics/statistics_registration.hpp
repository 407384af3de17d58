// What stands behind a Statistics: it registers the observer, keeps it under the budget, and lets
// readers in one at a time.
#pragma once

#include <recfn/observer.hpp>
#include <recfn/statistics.hpp>

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "observers/budget/budget.hpp"
#include "platform/clock.hpp"
#include "platform/fork.hpp"

RECFN_NAMESPACE_BEGIN

namespace stats {
class StatisticsObserver;
class Merger;
}  // namespace stats

namespace detail {

class StatisticsRegistration {
 public:
  /// Throws as Statistics does.
  explicit StatisticsRegistration(const StatisticsOptions& options);
  StatisticsRegistration(const StatisticsRegistration&) = delete;
  StatisticsRegistration& operator=(const StatisticsRegistration&) = delete;
  ~StatisticsRegistration();

  bool is_running() const noexcept { return static_cast<bool>(handle_); }
  Summary snapshot() { return read(Reading::snapshot); }
  /// Also counts the calls that are open, as a run's results do.
  Summary snapshot_with_open_calls() { return read(Reading::with_open_calls); }
  Summary reset() { return read(Reading::reset); }
  void stop() noexcept;

 private:
  /// What a reading is timed by.
  struct Moment {
    platform::ClockPoint clock;
    std::chrono::nanoseconds overhead;
    std::uint32_t budget;
    std::uint64_t unobserved;
  };
  enum class Reading : std::uint8_t { snapshot, with_open_calls, reset };

  Moment now(std::chrono::nanoseconds overhead) const noexcept;
  Summary read(Reading reading);
  double nanoseconds_per_tick() noexcept;
  static void restart_in_child(void* context) noexcept;

  std::shared_ptr<stats::StatisticsObserver> observer_;
  const bool has_users_clock_;
  const double weight_in_tree_;
  ObserverHandle handle_;

  /// Callbacks never take it. It guards the rest.
  std::mutex lock_;
  std::unique_ptr<budget::Membership> membership_;
  std::unique_ptr<stats::Merger> merger_;
  /// A parent's, which one of its threads may have been changing.
  stats::Merger* inherited_merger_ = nullptr;
  Moment last_reset_{};
  std::optional<Moment> stopped_at_;
  /// Kept from the stop on, when the budget goes on without this observer.
  std::vector<budget::SiteHistory> histories_;
  double settled_tick_ = 0;
  platform::ForkListener fork_listener_{&restart_in_child, this};
};

}  // namespace detail
RECFN_NAMESPACE_END
