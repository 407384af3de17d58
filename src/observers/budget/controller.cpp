#include "observers/budget/controller.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

RECFN_NAMESPACE_BEGIN
namespace budget {
namespace {

// A process that is mostly idle may spend as if it kept this many CPUs busy.
constexpr double least_busy_cpus = 0.25;
// Beyond this, the cause is an observer outside the budget, which no throttling makes up for.
constexpr double most_excess = 4;

double calls_of(const std::vector<SiteLoad>& loads) noexcept {
  double calls = 0;
  for (const SiteLoad& load : loads) calls += load.calls;
  return calls;
}

// Sorts, and has `join(kept, other)` make one of each run of items with the same key.
template <class Item, class Key, class Join>
void join_by(std::vector<Item>& items, Key key, Join join) {
  std::stable_sort(items.begin(), items.end(),
                   [&](const Item& a, const Item& b) { return key(a) < key(b); });
  std::size_t size = 0;
  for (const Item& item : items) {
    if (size != 0 && key(items[size - 1]) == key(item)) {
      join(items[size - 1], item);
    } else {
      items[size++] = item;
    }
  }
  items.resize(size);
}

}  // namespace

Plan Controller::step(Loads loads, const Activity& activity) {
  remember(std::move(loads), activity.decay);
  const double of_all_threads = budget_ * std::max(activity.busy_cpus, least_busy_cpus);
  if (activity.spent) {
    excess_ *= 1 + (std::min(*activity.spent / of_all_threads, 3.0) - 1) / 8;
    excess_ = std::clamp(excess_, 1.0, most_excess);
  }
  Plan plan;
  for (auto first = demand_.begin(); first != demand_.end();) {
    const auto end = std::find_if(
        first, demand_.end(), [&](const SiteLoad& load) { return load.thread != first->thread; });
    plan_within(budget_ / excess_, {first, end}, plan);
    first = end;
  }
  Loads of_process = demand_;
  join_by(
      of_process, [](const SiteLoad& load) { return load.site; },
      [](SiteLoad& sum, const SiteLoad& load) { sum.calls += load.calls; });
  plan_within(of_all_threads / excess_, std::move(of_process), plan);
  settle_torch_ops(plan);

  // A rate holds for all threads, so the strictest decides.
  join_by(
      plan.sites, [](const ThrottledSite& each) { return each.site; },
      [](ThrottledSite& kept, const ThrottledSite& other) {
        const auto strictness = [](const Throttling& of) { return std::tie(of.muted, of.period); };
        if (strictness(other.throttling) > strictness(kept.throttling)) kept = other;
      });
  return plan;
}

void Controller::remember(Loads loads, double decay) {
  for (SiteLoad old : demand_) {
    old.calls *= decay;
    if (old.calls >= 1) loads.push_back(old);
  }
  join_by(
      loads, [](const SiteLoad& load) { return std::pair(load.thread, load.site); },
      [](SiteLoad& now, const SiteLoad& old) {
        now.calls = std::max(now.calls, old.calls);
        if (now.duration.count() == 0) now.duration = old.duration;
      });
  demand_ = std::move(loads);
}

// Sites that stay whole get up to half of the allowance. The others share the rest.
void Controller::plan_within(double allowance, Loads loads, Plan& plan) const {
  allowance = plan_torch_ops(allowance, loads, plan);
  const double measured = costs_.measured.count();
  if (calls_of(loads) * measured <= allowance) return;
  const double rare =
      least_samples_per_second * std::min(1.0, 100.0 / static_cast<double>(loads.size()));

  // Frequent and short ones are last. A parent thus comes before its children, and stays whole.
  const auto rank = [](const SiteLoad& load) {
    return load.calls / (load.duration.count() + 1e-9);
  };
  std::sort(loads.begin(), loads.end(),
            [&](const SiteLoad& a, const SiteLoad& b) { return rank(a) < rank(b); });
  double exempt = 0;
  for (const SiteLoad& load : loads) exempt += load.exempt ? load.calls * measured : 0;
  plan.exceeded = plan.exceeded || exempt > allowance * excess_;
  double whole = exempt;
  Loads throttled;
  for (const SiteLoad& load : loads) {
    if (load.exempt) continue;
    const double cost = load.calls * costs_.sampled.count();  // They are few, so caches are cold.
    if (load.calls <= rare || (throttled.empty() && whole + cost <= allowance / 2)) {
      whole += cost;
    } else {
      throttled.push_back(load);
    }
  }

  // Sampled sites get equal numbers of samples, and so equal precision.
  const double left = plan_muting(std::max(allowance - whole, allowance / 2), throttled, plan);
  const double skips = calls_of(throttled) * costs_.skipped.count();
  for (const SiteLoad& load : throttled) {
    const double each = std::max((left - skips) / static_cast<double>(throttled.size()),
                                 rare * costs_.sampled.count());
    if (load.calls * (costs_.sampled - costs_.skipped).count() <= each) continue;
    plan.sites.push_back({load.site, {period_for(load.calls, each), false}});
  }
}

// Takes PyTorch's operators out of `loads`. They get what the other sites leave of the allowance,
// and at least half. Gives the rest.
double Controller::plan_torch_ops(double allowance, Loads& loads, Plan& plan) const {
  const auto first = std::stable_partition(loads.begin(), loads.end(),
                                           [](const SiteLoad& load) { return !load.torch_op; });
  const Loads operators(first, loads.end());
  loads.erase(first, loads.end());
  const double cost = calls_of(operators) * (costs_.sampled + costs_.torch_callback).count();
  // Other sites stay whole if they fit in half of the rest.
  const double theirs =
      std::max(allowance - 2 * calls_of(loads) * costs_.sampled.count(), allowance / 2);
  if (cost <= theirs) return allowance - cost;
  const auto period =
      static_cast<std::uint32_t>(std::min<double>(std::ceil(cost / theirs), longest_period));
  plan.torch_op_period = std::max(plan.torch_op_period, period);
  return allowance - theirs;
}

// Each change makes all of PyTorch's threads take a lock, so a period is kept while it is near.
void Controller::settle_torch_ops(Plan& plan) {
  const std::uint32_t needed = plan.torch_op_period;
  const auto is_watched = [](const SiteLoad& load) { return load.torch_op && load.exempt; };
  if (std::any_of(demand_.begin(), demand_.end(), is_watched)) {
    plan.exceeded = plan.exceeded || needed > 1;
    torch_op_period_ = 1;
  } else if (needed > torch_op_period_ || 2 * needed <= torch_op_period_) {
    torch_op_period_ = std::min(needed + needed / 4, longest_period);
  }
  plan.torch_op_period = torch_op_period_;
  for (const SiteLoad& load : demand_) {
    if (load.torch_op) torch_op_sites_.insert(load.site);
  }
  if (torch_op_period_ == 1) return;
  // An operator that seems idle is throttled too, since PyTorch may have skipped all its calls.
  for (const std::uint32_t site : torch_op_sites_) {
    plan.sites.push_back({site, {torch_op_period_, false}});
  }
}

// Where skipping calls would leave too little for samples, moves the most frequent sites from
// `throttled` to the plan. Gives what is left of the allowance.
double Controller::plan_muting(double allowance, Loads& throttled, Plan& plan) const {
  const double skipped = costs_.skipped.count();
  double skips = calls_of(throttled) * skipped;
  if (skips <= 0.75 * allowance) return allowance;

  std::sort(throttled.begin(), throttled.end(),
            [](const SiteLoad& a, const SiteLoad& b) { return a.calls < b.calls; });
  Loads muted;
  for (; !throttled.empty() && skips > allowance / 4; throttled.pop_back()) {
    skips -= muted.emplace_back(throttled.back()).calls * skipped;
  }
  // During a look, samples cost half of what the skipped calls do.
  const double skips_in_look = calls_of(muted) * skipped;
  const double each = skips_in_look / 2 / static_cast<double>(muted.size());
  for (const SiteLoad& load : muted) {
    plan.sites.push_back({load.site, {period_for(load.calls, each), true}});
  }
  const double for_looks =
      throttled.empty() ? allowance : allowance - std::max(2 * skips, allowance / 8);
  plan.look_share = std::min(plan.look_share, for_looks / (1.5 * skips_in_look));
  return allowance - for_looks;
}

Throttling Controller::brake(double calls) const noexcept {
  if (calls * costs_.measured.count() <= budget_ / 4) return {};
  const double skips = calls * costs_.skipped.count();
  const bool muted = skips > budget_ / 2;
  return {period_for(calls, muted ? skips / 2 : budget_ / 4), muted};
}

std::uint32_t Controller::period_for(double calls, double allowance) const noexcept {
  return static_cast<std::uint32_t>(
      std::clamp<double>(std::ceil(calls * costs_.sampled.count() / allowance), 2, longest_period));
}

}  // namespace budget
RECFN_NAMESPACE_END
