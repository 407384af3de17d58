#include "observers/statistics/statistics_registration.hpp"

#include <recfn/uncounted_allocations.hpp>

#include <algorithm>
#include <new>
#include <stdexcept>
#include <string>

#include "base/attempt.hpp"
#include "observers/common_options.hpp"
#include "observers/statistics/merger.hpp"
#include "observers/statistics/statistics_observer.hpp"
#include "platform/thread.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {
namespace {

const StatisticsOptions& checked_statistics_options(const StatisticsOptions& options) {
  budget::checked_share(options.overhead_budget);
  if (options.memory_limit < stats::StoreLimits::least_memory) {
    throw std::invalid_argument("recfn: the memory_limit of Statistics must be at least " +
                                std::to_string(stats::StoreLimits::least_memory) + " bytes, not " +
                                std::to_string(options.memory_limit));
  }
  return options;
}

std::chrono::nanoseconds nominal_overhead(const Summary& summary) noexcept {
  double samples = 0;
  for (const ScopeStats& row : summary.rows) samples += static_cast<double>(row.samples);
  return std::chrono::round<std::chrono::nanoseconds>(samples * budget::nominal_costs.measured);
}

}  // namespace

StatisticsRegistration::StatisticsRegistration(const StatisticsOptions& options)
    : observer_(std::make_shared<stats::StatisticsObserver>(checked_statistics_options(options))),
      has_users_clock_(options.clock != nullptr),
      weight_in_tree_(options.sampling_roots > 0 ? 1 / options.sampling_roots : 1) {
  Observer observer =
      with_common_options(stats::StatisticsObserver::make_observer(observer_), options);
  const budget::BudgetLink* link = observer_->budget();
  if (link != nullptr) observer.sampling_sites();
  handle_ = add_global_observer(std::move(observer));
  if (link != nullptr) {
    membership_ = std::make_unique<budget::Membership>(*link, handle_, options.overhead_budget);
  }
  last_reset_ = {observer_->origin(), budget::overhead_so_far(), link ? link->moment() : 0,
                 diagnostics().lost_scopes};
}

StatisticsRegistration::~StatisticsRegistration() { stop(); }

StatisticsRegistration::Moment StatisticsRegistration::now(
    std::chrono::nanoseconds overhead) const noexcept {
  const budget::BudgetLink* link = observer_->budget();
  return {observer_->clock().point(), std::max(overhead, last_reset_.overhead),
          link ? link->moment() : 0, diagnostics().lost_scopes};
}

void StatisticsRegistration::stop() noexcept {
  handle_.remove();
  std::unique_ptr<budget::Membership> left_after_the_lock;
  const EnabledGuard unobserved(false);
  const std::chrono::nanoseconds overhead = budget::overhead_so_far();
  const std::lock_guard<std::mutex> lock(lock_);
  if (stopped_at_) return;
  stopped_at_ = now(overhead);
  if (const budget::BudgetLink* link = observer_->budget()) {
    base::attempt([&] { histories_ = link->histories(last_reset_.budget); });
  }
  left_after_the_lock.swap(membership_);
}

Summary StatisticsRegistration::read(Reading reading) {
  const UncountedAllocations not_counted;
  const bool reset = reading == Reading::reset;
  // The host's allocator may hold guards, and their observers may read a Statistics in turn.
  const EnabledGuard unobserved(false);
  // Outside the lock, since it may call the error handler.
  const std::chrono::nanoseconds overhead = budget::overhead_so_far();
  std::unique_lock<std::mutex> lock(lock_);
  if (observer_->store() == nullptr) return {};
  if (merger_ == nullptr) merger_ = std::make_unique<stats::Merger>();

  const Moment moment = stopped_at_ ? *stopped_at_ : now(overhead);
  const budget::BudgetLink* link = observer_->budget();
  if (link != nullptr && !stopped_at_) histories_ = link->histories(last_reset_.budget);
  Summary summary = merger_->read(
      *observer_->store(),
      {nanoseconds_per_tick(), histories_, observer_->hides_parents(), reset,
       moment.unobserved - last_reset_.unobserved, moment.clock.ticks, last_reset_.clock.ticks,
       reading == Reading::with_open_calls, weight_in_tree_, observer_->measures()});
  summary.duration = std::max(moment.clock.time - last_reset_.clock.time, {});
  summary.overhead = moment.overhead - last_reset_.overhead;
  if (has_users_clock_) summary.overhead = nominal_overhead(summary);
  if (reset) last_reset_ = moment;
  lock.unlock();
  // Last, since a rate that is lowered now has cost this summary no call.
  if (link != nullptr && has_users_clock_) link->step();
  return summary;
}

// The scale is fixed with the first figure. If it kept moving, a total or a bucket could fall
// between two snapshots, and Prometheus would take that for a restart. A millisecond makes it
// precise.
double StatisticsRegistration::nanoseconds_per_tick() noexcept {
  const platform::Clock& clock = observer_->clock();
  if (settled_tick_ != 0) return settled_tick_;
  if (observer_->store()->is_empty()) return clock.period();
  const auto wait = std::chrono::milliseconds(1) - (clock.point().time - observer_->origin().time);
  if (clock.is_counter() && wait.count() > 0) platform::sleep_for(wait);
  return settled_tick_ = clock.scale(observer_->origin(), clock.point()).period();
}

void StatisticsRegistration::restart_in_child(void* context) noexcept {
  auto& self = *static_cast<StatisticsRegistration*>(context);
  // A reader that held it is gone.
  const bool was_free = self.lock_.try_lock();
  new (&self.lock_) std::mutex;
  const bool keeps_figures = self.stopped_at_ || platform::fork_continues_run();
  if (keeps_figures && was_free) return;
  self.inherited_merger_ = self.merger_.release();
  if (keeps_figures) return;
  self.observer_->restart_in_child();
  self.last_reset_ = self.now(budget::overhead_so_far());
}

}  // namespace detail
RECFN_NAMESPACE_END
