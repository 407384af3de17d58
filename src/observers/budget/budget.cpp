#include "observers/budget/budget.hpp"

#include <algorithm>
#include <memory>
#include <mutex>
#include <new>
#include <optional>
#include <utility>

#include "base/attempt.hpp"
#include "base/share.hpp"
#include "measures/meter.hpp"
#include "platform/fork.hpp"

RECFN_NAMESPACE_BEGIN
namespace budget {

using std::chrono::nanoseconds;

/// One for each clock, and never destroyed.
class Budget {
 public:
  static Budget& with_clock(platform::Clock::Function function) {
    static std::atomic<Budget*> newest{nullptr};
    std::unique_ptr<Budget> made;
    for (Budget* first = newest.load();;) {
      for (Budget* each = first; each != nullptr; each = each->older_) {
        if (each->function_ == function) return *each;
      }
      if (made == nullptr) made = std::make_unique<Budget>(function);
      made->older_ = first;
      if (newest.compare_exchange_strong(first, made.get())) return *made.release();
    }
  }

  explicit Budget(platform::Clock::Function function) : function_(function), clock_(function) {}

  void join(Membership& member) {
    // Outside the locks, since it may add an observer, and run guards.
    const Costs costs = member.share_ > 0 ? costs_with(function_) : Costs();
    const EnabledGuard unobserved(false);
    const std::lock_guard<std::mutex> members_lock(members_lock_);
    {
      const std::lock_guard<std::mutex> lock(lock_);
      member.next_ = members_;
      members_ = &member;
      for (; member.exempted_ < member.exempt_.size(); ++member.exempted_) {
        throttle.exempt(member.exempt_[member.exempted_], 1);
      }
      if (member.share_ > 0) costs_ = costs;
      start_afresh();
    }
    if (in_force.load()) thread_.start_or_throw();
  }

  void leave(Membership& member) noexcept {
    const EnabledGuard unobserved(false);
    const std::lock_guard<std::mutex> members_lock(members_lock_);
    {
      const std::lock_guard<std::mutex> lock(lock_);
      Membership** link = &members_;
      while (*link != nullptr && *link != &member) link = &(*link)->next_;
      if (*link == nullptr) return;
      *link = member.next_;
      // None of this allocates: the patterns and the tables are there.
      base::attempt([&] {
        while (member.exempted_ > 0) throttle.exempt(member.exempt_[--member.exempted_], -1);
        start_afresh();
      });
    }
    // The thread itself comes here from an error handler. It sleeps until the next budget.
    if (in_force.load() || thread_.is_calling_thread()) return;
    thread_.stop();
    thread_.allow_start();
  }

  /// Gives the time until the next step.
  nanoseconds step() noexcept {
    const EnabledGuard unobserved(false);
    // After a failure, for want of memory, it tries again.
    nanoseconds delay = usual_interval;
    bool exceeded = false;
    const nanoseconds spent = observing_time();  // Outside the lock: it may report an error.
    base::attempt([&] {
      const std::lock_guard<std::mutex> lock(lock_);
      delay = in_force.load() ? step_if_due(spent) : platform::BackgroundThread::until_woken;
      exceeded = exceeded_ && !std::exchange(reported_, true);
    });
    if (exceeded) {
      report_error(
          "the overhead budget is not held: the scopes that a flight recorder watches for "
          "slow calls are never sampled, and they alone exceed it");
    }
    return delay;
  }

  void wake() noexcept { thread_.wake(); }

  SiteHistory history(std::uint32_t site, std::uint32_t since) const noexcept {
    if (site >= throttle.site_bound()) return {};
    const SiteState& state = throttle.site(site);
    const SiteRate rate = state.rate.load();
    return {rate.throttled() || state.throttled_in_step.load() > since,
            rate.muted() || state.muted_in_step.load() > since,
            rate.rate() * (rate.muted() ? look_share_.load() : 1)};
  }

 private:
  static constexpr nanoseconds usual_interval = std::chrono::milliseconds(50);
  // After the brake has acted, so that even a short burst gets a look.
  static constexpr nanoseconds shortest_interval = std::chrono::milliseconds(2);
  // Far longer than it takes this thread to give up its CPU.
  static constexpr Seconds shortest_look = std::chrono::microseconds(200);

  // Measures every site in full again.
  void start_afresh() {
    double share = 0;
    double members = 0;
    for (const Membership* each = members_; each != nullptr; each = each->next_, ++members) {
      if (each->share_ > 0) share = share > 0 ? std::min(share, each->share_) : each->share_;
    }
    if (share > 0) {
      // Each observer counts a skipped call, though most of its cost is paid once.
      Costs costs = costs_;
      costs.skipped *= 0.25 + 0.75 / members;
      if (function_ == nullptr) {
        costs.measured += measures::added_cost();
        costs.sampled += measures::added_cost();
      }
      throttle.set_budget(share, costs);
      // Calls under an earlier budget must not count as load in the first interval of this one.
      throttle.take_counts([](std::uint32_t, std::uint32_t, SiteUse&, double) {});
      controller_ = Controller(share, costs);
      last_step_ = clock_.point().time;
      last_cpu_time_ = platform::process_cpu_time();
      last_own_time_ = platform::BackgroundThread::cpu_time_of_all();
    }
    last_spent_.reset();
    share_ = share;
    in_force.store(share > 0);
    interval_ = usual_interval;
    look_ = {};
    exceeded_ = reported_ = false;
    apply({});
    throttle.wake_stepper_when_busy();
  }

  nanoseconds step_if_due(nanoseconds spent) {
    const nanoseconds now = clock_.point().time;
    const nanoseconds elapsed = now - last_step_;
    if (throttle.take_braked()) interval_ = shortest_interval;
    // A look may end as late as four times its length.
    const auto earliest =
        std::max(interval_ * 3 / 4,
                 std::chrono::ceil<nanoseconds>(std::min(4 * look_, look_ + Seconds(2e-3))));
    if (elapsed < earliest) return std::min(earliest - elapsed, usual_interval);

    std::vector<SiteLoad> loads = take_loads(elapsed);
    double calls = 0;
    for (const SiteLoad& load : loads) calls += load.calls * Seconds(elapsed).count();
    const Plan plan = controller_.step(std::move(loads), activity_in(elapsed, spent));
    last_step_ = now;
    exceeded_ = plan.exceeded;
    apply(plan);
    if (plan.sites.empty() && calls < 512) {
      throttle.wake_stepper_when_busy();
      return platform::BackgroundThread::until_woken;
    }
    // Uneven, so that looks keep step with no loop of the program.
    return interval_ * 3 / 4 + interval_ * (steps.load() * 2654435769U >> 24) / 512;
  }

  std::vector<SiteLoad> take_loads(Seconds elapsed) {
    std::vector<SiteLoad> loads;
    throttle.take_counts([&](std::uint32_t thread, std::uint32_t site, SiteUse& use, double calls) {
      const bool in_look = throttle.site(site).rate.load().look_weight > 0;
      calls = std::max<double>(calls / (in_look ? look_ : elapsed).count(), use.burst.exchange(0));
      const SiteInfo& info = site_info(site);
      loads.push_back({thread, site, calls, Seconds(use.ticks.load() * clock_.period() * 1e-9),
                       throttle.is_exempt(site), info.from_torch && !info.dynamic_name});
    });
    return loads;
  }

  Controller::Activity activity_in(Seconds elapsed, nanoseconds spent) noexcept {
    if (function_ != nullptr) return {};
    const nanoseconds cpu_time = platform::process_cpu_time();
    const nanoseconds own_time = platform::BackgroundThread::cpu_time_of_all();
    const double busy = (cpu_time - std::exchange(last_cpu_time_, cpu_time)) / elapsed;
    const double own = (own_time - std::exchange(last_own_time_, own_time)) / elapsed;
    // The library's threads are paid first, but leave at least half. And in a process that goes on
    // working, a look that saw nothing may only have missed its threads.
    Controller::Activity activity{busy - std::min(own / share_, busy / 2), busy > 0.2 ? 0.6 : 0.25};
    // The quick steps after a burst would only see that burst.
    const std::optional<nanoseconds> before = std::exchange(last_spent_, spent);
    if (before && interval_ >= usual_interval) activity.spent = (spent - *before) / elapsed;
    return activity;
  }

  void apply(const Plan& plan) {
    const std::uint32_t step = ++steps;
    const bool looks = std::any_of(plan.sites.begin(), plan.sites.end(),
                                   [](const ThrottledSite& each) { return each.throttling.muted; });
    // It grows by steps, so that no one look stands for most of a short run.
    const Seconds affordable = std::min(shortest_look / plan.look_share, Seconds(1));
    interval_ = std::min(interval_ * 3 / 2,
                         std::max(usual_interval, std::chrono::ceil<nanoseconds>(affordable)));
    look_ = looks ? std::max(shortest_look, plan.look_share * Seconds(interval_)) : Seconds();
    look_share_.store(std::max(look_, shortest_look) / interval_);  // The brake may ask for one.

    // A look stands for the time from the middle of the last interval to the middle of the next.
    const auto ticks_in = [&](Seconds time) { return time.count() * 1e9 / clock_.period(); };
    const std::uint64_t now = looks ? clock_.ticks() : 0;
    const auto covered = now + static_cast<std::uint64_t>(ticks_in(interval_ / 2));
    throttle.prepare_look();
    auto planned = plan.sites.begin();
    for (std::uint32_t site = 0; site < throttle.site_bound() || planned != plan.sites.end();
         ++site) {
      const bool in_plan = planned != plan.sites.end() && planned->site == site;
      const Throttling throttling = in_plan ? (planned++)->throttling : Throttling();
      SiteState& state = throttle.site(site);
      const SiteRate before = state.rate.load();
      if (!in_plan && !before.throttled()) continue;
      if (before.throttled()) state.throttled_in_step.store(step);
      if (before.muted()) state.muted_in_step.store(step);

      SiteRate rate{0, static_cast<std::uint16_t>(throttling.period),
                    static_cast<std::uint16_t>(step)};
      if (throttling.muted) {
        const std::uint64_t from = before.muted() ? state.covered_until.load() : now;
        state.covered_until.store(std::max(from, covered));
        const auto uncovered = static_cast<double>(covered - std::min(from, covered));
        rate.look_weight = static_cast<float>(std::max(uncovered / ticks_in(look_), 1.0));
      }
      throttle.set_rate(site, rate);
      for (Membership* each = members_; each != nullptr; each = each->next_) {
        each->handle_.set_site_rate(site, rate.rate());
      }
    }
    for (Membership* each = members_; each != nullptr; each = each->next_) {
      each->handle_.set_torch_op_rate(1.0 / plan.torch_op_period);
    }
    if (!looks) return;
    throttle.open_look(static_cast<std::uint64_t>(ticks_in(look_)),
                       std::max(4 * share_ * Seconds(interval_), Seconds(1e-3)));
  }

  // A thread that was taking a step is gone, and may have left the controller half changed. The
  // observers of an attached tool have stopped.
  static void on_fork(void* context) noexcept {
    Budget& self = *static_cast<Budget*>(context);
    new (&self.members_lock_) std::mutex;
    new (&self.lock_) std::mutex;
    new (&self.controller_) Controller(0, {});
    for (Membership** link = &self.members_; *link != nullptr;) {
      if ((*link)->handle_) {
        link = &(*link)->next_;
      } else {
        *link = (*link)->next_;
      }
    }
    base::attempt([&] { self.start_afresh(); });
    if (self.in_force.load()) return;
    self.thread_.stop();
    self.thread_.allow_start();
  }

  const platform::Clock::Function function_;
  const platform::Clock clock_;
  Budget* older_ = nullptr;
  platform::BackgroundThread thread_{"recfn-budget", [this] { return step(); }, usual_interval,
                                     platform::BackgroundThread::InChild::resumes};

 public:
  Throttle throttle{clock_, function_ == nullptr, thread_};
  std::atomic<bool> in_force{false};
  std::atomic<std::uint32_t> steps{0};

 private:
  std::atomic<double> look_share_{0};
  /// Taken first, by those who may start or stop the thread. The thread takes only `lock_`, which
  /// guards all that follows.
  std::mutex members_lock_;
  std::mutex lock_;
  Membership* members_ = nullptr;
  double share_ = 0;
  Costs costs_;
  Controller controller_{0, {}};
  nanoseconds last_step_{};
  nanoseconds interval_ = usual_interval;
  Seconds look_{};
  nanoseconds last_cpu_time_{};
  nanoseconds last_own_time_{};
  std::optional<nanoseconds> last_spent_;
  bool exceeded_ = false;
  bool reported_ = false;
  platform::ForkListener fork_listener_{&on_fork, this};
};

double checked_share(double overhead_budget) {
  base::check_share("overhead_budget", overhead_budget);
  return overhead_budget;
}

BudgetLink::BudgetLink(platform::Clock::Function clock, double base_rate)
    : budget_(&Budget::with_clock(clock)),
      throttle_(&budget_->throttle),
      in_force_(&budget_->in_force),
      base_rate_(base_rate) {}

std::uint32_t BudgetLink::moment() const noexcept { return budget_->steps.load(); }

SiteHistory BudgetLink::history(std::uint32_t site, std::uint32_t since) const noexcept {
  SiteHistory history = budget_->history(site, since);
  history.rate *= base_rate_;
  return history;
}

std::vector<SiteHistory> BudgetLink::histories(std::uint32_t since) const {
  std::vector<SiteHistory> all(throttle_->site_bound() + 1, {false, false, base_rate_});
  for (std::uint32_t site = 0; site + 1 < all.size(); ++site) all[site] = history(site, since);
  return all;
}

void BudgetLink::step() const noexcept {
  if (budget_->step() != platform::BackgroundThread::until_woken) budget_->wake();
}

Membership::Membership(const BudgetLink& link, ObserverHandle& handle, double share,
                       std::vector<std::string> exempt)
    : budget_(*link.budget_), handle_(handle), share_(share), exempt_(std::move(exempt)) {
  try {
    budget_.join(*this);
  } catch (...) {
    budget_.leave(*this);
    throw;
  }
}

Membership::~Membership() { budget_.leave(*this); }

}  // namespace budget
RECFN_NAMESPACE_END
