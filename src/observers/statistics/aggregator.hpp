// What stands behind a Statistics: it registers the observer, runs the budget's thread, and lets
// readers in one at a time.
#pragma once

#include <recfn/observer.hpp>
#include <recfn/statistics.hpp>

#include <memory>
#include <optional>

#include "platform/clock.hpp"
#include "platform/ticker.hpp"

RECFN_NAMESPACE_BEGIN

namespace stats {
class Gatherer;
class Merger;
}  // namespace stats

namespace detail {

class Aggregator {
 public:
  /// Throws as Statistics does.
  explicit Aggregator(const StatisticsOptions& options);
  Aggregator(const Aggregator&) = delete;
  Aggregator& operator=(const Aggregator&) = delete;
  ~Aggregator();

  bool is_running() const noexcept { return static_cast<bool>(handle_); }
  Summary snapshot() { return read(false); }
  Summary reset() { return read(true); }
  void stop() noexcept;

 private:
  Summary read(bool reset);
  void govern();
  double nanoseconds_per_tick(platform::ClockPoint now) noexcept;
  void restart_in_child() noexcept;
  void enlist();
  void delist() noexcept;

  std::shared_ptr<stats::Gatherer> gatherer_;
  ObserverHandle handle_;
  platform::Ticker ticker_;

  // The rest is under the lock that all aggregators share.
  std::unique_ptr<stats::Merger> merger_;
  bool merger_is_inherited_ = false;
  std::chrono::nanoseconds last_reset_;
  std::optional<platform::ClockPoint> stopped_at_;
  double settled_tick_ = 0;
  Aggregator* next_ = nullptr;
};

}  // namespace detail
RECFN_NAMESPACE_END
