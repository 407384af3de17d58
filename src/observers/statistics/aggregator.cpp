#include "observers/statistics/aggregator.hpp"

#include <algorithm>
#include <mutex>
#include <stdexcept>
#include <string>

#include "model/input_text.hpp"
#include "observers/statistics/costs.hpp"
#include "observers/statistics/gatherer.hpp"
#include "observers/statistics/merger.hpp"
#include "platform/attempt.hpp"
#include "platform/process.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {
namespace {

// Callbacks never take it. It is held across a fork, so the child finds no reading half done.
std::mutex aggregators_lock;
Aggregator* newest_aggregator = nullptr;

const StatisticsOptions& checked_statistics_options(const StatisticsOptions& options) {
  if (!(options.overhead_budget >= 0 && options.overhead_budget <= 1)) {
    std::string message = "recfn: overhead_budget must be in [0, 1], not ";
    model::append_number(message, options.overhead_budget);
    throw std::invalid_argument(message);
  }
  if (options.memory_limit < stats::StoreLimits::least_memory) {
    throw std::invalid_argument("recfn: the memory_limit of Statistics must be at least " +
                                std::to_string(stats::StoreLimits::least_memory) + " bytes, not " +
                                std::to_string(options.memory_limit));
  }
  return options;
}

}  // namespace

Aggregator::Aggregator(const StatisticsOptions& options)
    : gatherer_(std::make_shared<stats::Gatherer>(
          options, stats::costs_of(checked_statistics_options(options)))),
      last_reset_(gatherer_->origin().time) {
  Observer observer = stats::Gatherer::make_observer(gatherer_);
  observer.categories(options.categories).names(options.names);
  observer.sampling(options.sampling).sampling_roots(options.sampling_roots);
  if (gatherer_->governor() != nullptr) observer.sampling_sites();
  handle_ = add_global_observer(std::move(observer));

  enlist();
  if (gatherer_->governor() == nullptr) return;
  try {
    ticker_.start("recfn-budget", stats::BudgetController::step_time, [this] {
      const EnabledGuard unobserved(false);
      const std::lock_guard<std::mutex> lock(aggregators_lock);
      govern();
    });
  } catch (...) {
    delist();
    throw;
  }
}

Aggregator::~Aggregator() {
  stop();
  delist();
}

void Aggregator::stop() noexcept {
  ticker_.stop();
  handle_.remove();
  const std::lock_guard<std::mutex> lock(aggregators_lock);
  if (!stopped_at_) stopped_at_ = gatherer_->clock().point();
}

Summary Aggregator::read(bool reset) {
  // The host's allocator may hold guards, and their observers may read a Statistics in turn.
  const EnabledGuard unobserved(false);
  const std::lock_guard<std::mutex> lock(aggregators_lock);
  if (gatherer_->store() == nullptr) return {};
  if (merger_ == nullptr || merger_is_inherited_) merger_ = std::make_unique<stats::Merger>();
  merger_is_inherited_ = false;

  const platform::ClockPoint now = stopped_at_ ? *stopped_at_ : gatherer_->clock().point();
  stats::Governor* governor = gatherer_->governor();
  const bool hidden =
      gatherer_->hides_parents() || (governor != nullptr && governor->has_thinned());
  Summary summary =
      merger_->read(*gatherer_->store(),
                    {nanoseconds_per_tick(now), gatherer_->costs(), governor, hidden, reset});
  summary.duration = std::max(now.time - last_reset_, std::chrono::nanoseconds::zero());
  if (reset) {
    last_reset_ = now.time;
    if (governor != nullptr) governor->forget();
  }
  // Last, since a rate that is lowered now has cost this summary no call. A step that finds no
  // memory is taken later.
  platform::attempt([this] { govern(); });
  return summary;
}

void Aggregator::govern() {
  stats::Governor* governor = gatherer_->governor();
  if (governor == nullptr || gatherer_->store() == nullptr || stopped_at_) return;
  governor->step(*gatherer_->store(), handle_);
}

// The scale is fixed as soon as it is precise. If it kept moving, a total or a bucket could fall
// between two snapshots, and Prometheus would take that for a restart.
double Aggregator::nanoseconds_per_tick(platform::ClockPoint now) noexcept {
  if (settled_tick_ != 0) return settled_tick_;
  const platform::TickScale scale = gatherer_->clock().scale(gatherer_->origin(), now);
  if (scale.duration() >= std::chrono::milliseconds(10)) settled_tick_ = scale.period();
  return scale.period();
}

void Aggregator::restart_in_child() noexcept {
  if (stopped_at_) return;
  gatherer_->restart_in_child();
  merger_is_inherited_ = true;
  last_reset_ = gatherer_->origin().time;
}

void Aggregator::enlist() {
  // Added after the core's hooks, so a fork takes the locks in the order that govern() does. A
  // failure only means that a child goes on from its parent's figures.
  static std::once_flag once;
  std::call_once(once, [] {
    platform::add_fork_hooks([] { aggregators_lock.lock(); }, [] { aggregators_lock.unlock(); },
                             [] {
                               for (Aggregator* it = newest_aggregator; it != nullptr;
                                    it = it->next_) {
                                 it->restart_in_child();
                               }
                               aggregators_lock.unlock();
                             });
  });
  const std::lock_guard<std::mutex> lock(aggregators_lock);
  next_ = std::exchange(newest_aggregator, this);
}

void Aggregator::delist() noexcept {
  const std::lock_guard<std::mutex> lock(aggregators_lock);
  Aggregator** link = &newest_aggregator;
  while (*link != this) link = &(*link)->next_;
  *link = next_;
}

}  // namespace detail
RECFN_NAMESPACE_END
