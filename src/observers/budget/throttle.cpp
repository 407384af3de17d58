#include "observers/budget/throttle.hpp"

#include <algorithm>
#include <cmath>
#include <new>
#include <utility>

#include "base/errno_keeper.hpp"
#include "base/site_name.hpp"
#include "platform/memory.hpp"

RECFN_NAMESPACE_BEGIN
namespace budget {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;
constexpr std::size_t sites_in_block = 512;
constexpr std::uint32_t samples_between_checks = 64;
constexpr std::uint32_t samples_between_wakes = 1024;

template <class T>
T* allocate_zeroed(std::size_t count) noexcept {
  return static_cast<T*>(platform::allocate_pages(count * sizeof(T)));
}

void raise_to(std::atomic<std::uint32_t>& bound, std::uint32_t least) noexcept {
  std::uint32_t seen = bound.load();
  while (seen < least && !bound.compare_exchange_weak(seen, least)) {
  }
}

}  // namespace

/// All zero at first. Only its thread writes it, except that the stepper clears `called`.
struct Throttle::ThreadUse {
  std::atomic<bool> called;
  std::uint32_t samples;
  /// Seconds spent beyond twice the budget, as of `debt_at`.
  double debt;
  std::uint64_t debt_at;
  /// Which look it was last in, by that look's end, and the seconds that this has cost it.
  std::uint64_t look_end;
  double look_cost;
  /// A release pairs with the acquire in take_counts().
  std::atomic<SiteUse*> blocks[limits::sites / sites_in_block];
};

void Throttle::set_budget(double budget, const Costs& costs) {
  if (sites_ == nullptr) sites_ = allocate_zeroed<SiteState>(limits::sites);
  if (threads_ == nullptr) threads_ = allocate_zeroed<std::atomic<ThreadUse*>>(limits::threads);
  if (sites_ == nullptr || threads_ == nullptr) throw std::bad_alloc();
  budget_.store(budget);
  measured_cost_.store(costs.measured.count());
  sampled_cost_.store(costs.sampled.count());
  skipped_cost_.store(costs.skipped.count());
}

// Callbacks read the list, so nothing leaves it.
void Throttle::exempt(const std::string& pattern, int change) {
  Pattern* known = patterns_.load();
  while (known != nullptr && known->text != pattern) known = known->next;
  if (known == nullptr) patterns_.store(known = new Pattern{pattern, {0}, patterns_.load()});
  known->users += change;
}

// Any call of a site with a dynamic name may have a name that a pattern matches.
bool Throttle::is_exempt(std::uint32_t site) const noexcept {
  const SiteInfo& info = site_info(site);
  for (const Pattern* each = patterns_.load(); each != nullptr; each = each->next) {
    if (each->users > 0 && (info.dynamic_name || base::SiteName::of(info).matches(each->text)))
      return true;
  }
  return false;
}

Throttle::ThreadUse* Throttle::add_thread(std::uint32_t index) noexcept {
  auto* thread = allocate_zeroed<ThreadUse>(1);
  threads_[index].store(thread);
  raise_to(thread_bound_, index + 1);
  return thread;
}

Sample Throttle::begin(const Call& call, double base_rate) noexcept {
  const double period = call.weight() * base_rate;
  Sample sample{1, period > 1.5};
  ThreadUse* thread = threads_[call.thread_index()].load(relaxed);
  if (thread == nullptr && (thread = add_thread(call.thread_index())) == nullptr) return sample;
  std::atomic<SiteUse*>& block = thread->blocks[call.site_id() / sites_in_block];
  if (block.load(relaxed) == nullptr) {
    block.store(allocate_zeroed<SiteUse>(sites_in_block), std::memory_order_release);
    if (block.load(relaxed) == nullptr) return sample;
  }
  SiteUse& use = *(sample.use = block.load(relaxed) + call.site_id() % sites_in_block);

  const SiteRate rate = sites_[call.site_id()].rate.load();
  if (rate.muted()) {
    sample.throttled = true;
    sample.weight = weight_in_look(call, *thread, use, rate);
    if (sample.weight == 0) return {0, true};
  } else {
    // The brake of another observer may have lowered it.
    if (rate.period > period + 0.5) apply(call, rate, false);
    thread->debt += sample.throttled
                        ? sampled_cost_.load(relaxed) + period * skipped_cost_.load(relaxed)
                        : measured_cost_.load(relaxed);
    if (++use.samples % samples_between_checks == 0) check_for_burst(call, *thread, use, rate);
  }
  use.calls.store(use.calls.load(relaxed) + period, relaxed);
  thread->called.store(true, std::memory_order_release);
  if (++thread->samples % samples_between_wakes == 0 && stepper_sleeps_.load(relaxed) &&
      stepper_sleeps_.exchange(false)) {
    stepper_.wake();
  }
  return sample;
}

// A look slows its threads down, so that they make fewer calls than they would have. To make up for
// that, each thread's look ends later by the time that it has cost.
double Throttle::weight_in_look(const Call& call, ThreadUse& thread, SiteUse& use,
                                SiteRate rate) noexcept {
  if (rate.look_weight < 0) {
    apply(call, rate, true);
    return 0;
  }
  const std::uint64_t end = look_end_.load();
  if (std::exchange(thread.look_end, end) != end) thread.look_cost = 0;
  thread.look_cost += sampled_cost_.load(relaxed) + rate.period * skipped_cost_.load(relaxed);
  if (end == 0) return 0;

  const std::uint64_t length = look_ticks_.load(relaxed);
  const auto lost = static_cast<std::uint64_t>(thread.look_cost / seconds_in(1));
  const std::uint64_t own_end = end + (time_is_real_ ? std::min(lost, 3 * length) : 0);
  const std::uint64_t now = clock_.ticks();
  if (now >= own_end) {
    if (now >= look_closes_.load(relaxed)) apply(call, rate, true);
    return 0;
  }
  if (own_end > look_closes_.load(relaxed)) look_closes_.store(own_end, relaxed);
  if (thread.look_cost > most_look_cost_.load(relaxed)) {
    // The look was planned for a quieter time.
    const double elapsed = seconds_in(now - std::min(now - 1, end - length));
    brake(call, use, rate, {rate.period, true},
          (use.calls.load(relaxed) - use.calls_seen.load(relaxed)) / elapsed);
  }
  return rate.look_weight;
}

void Throttle::check_for_burst(const Call& call, ThreadUse& thread, SiteUse& use,
                               SiteRate rate) noexcept {
  const std::uint64_t now = clock_.ticks();
  const std::uint64_t before = std::exchange(use.checked_at, now);
  const double budget = budget_.load(relaxed);
  // What a short burst may cost before anything is throttled.
  const double credit = std::max(0.1 * budget, 1e-3);
  const double repaid = 2 * budget * seconds_in(now - std::exchange(thread.debt_at, now));
  thread.debt = std::clamp(thread.debt - repaid, 0.0, 1.5 * credit);
  if (thread.debt < credit || before == 0 || now <= before) return;

  const double calls = samples_between_checks / rate.rate() / seconds_in(now - before);
  const Costs costs{Seconds(measured_cost_.load(relaxed)), Seconds(sampled_cost_.load(relaxed)),
                    Seconds(skipped_cost_.load(relaxed))};
  const Throttling throttling = Controller(budget, costs).brake(calls);
  if ((throttling.muted || throttling.period > 2U * rate.period + 1) &&
      !is_exempt(call.site_id())) {
    brake(call, use, rate, throttling, calls);
  }
}

void Throttle::brake(const Call& call, SiteUse& use, SiteRate before, Throttling throttling,
                     double calls) noexcept {
  SiteState& state = sites_[call.site_id()];
  const SiteRate rate{throttling.muted ? -1.0F : 0.0F,
                      static_cast<std::uint16_t>(throttling.period), before.look};
  raise_to(site_bound_, call.site_id() + 1);
  if (!state.rate.compare_exchange_strong(before, rate)) return;
  state.covered_until.store(clock_.ticks());
  use.burst.store(static_cast<float>(calls), relaxed);
  apply(call, rate, throttling.muted);
  if (!braked_.exchange(true)) stepper_.wake();
}

// The stepper changes a site's state and then its rates. So if a rate that is set here replaces a
// newer one, the state has changed, and the rate is put right.
void Throttle::apply(const Call& call, SiteRate rate, bool mute) const noexcept {
  const base::ErrnoKeeper keeper;
  for (;; mute = false) {
    call.set_site_rate(call.site_id(), mute ? 0 : rate.rate());
    SiteRate now = rate;
    if (sites_[call.site_id()].rate.compare_exchange_strong(now, rate)) return;
    rate = now;
  }
}

void Throttle::set_rate(std::uint32_t id, SiteRate rate) noexcept {
  raise_to(site_bound_, id + 1);
  sites_[id].rate.store(rate);
}

void Throttle::take_counts(
    const std::function<void(std::uint32_t, std::uint32_t, SiteUse&, double)>& visit) {
  for (std::uint32_t index = 0; index < thread_bound_.load(); ++index) {
    ThreadUse* thread = threads_[index].load();
    if (thread == nullptr || !thread->called.load(relaxed) || !thread->called.exchange(false))
      continue;
    for (std::uint32_t first = 0; first < limits::sites; first += sites_in_block) {
      SiteUse* block = thread->blocks[first / sites_in_block].load(std::memory_order_acquire);
      for (std::uint32_t i = 0; block != nullptr && i < sites_in_block; ++i) {
        const double calls = block[i].calls.load(relaxed);
        const double seen = block[i].calls_seen.load(relaxed);
        if (calls == seen) continue;
        block[i].calls_seen.store(calls, relaxed);
        visit(index, first + i, block[i], calls - seen);
      }
    }
  }
}

void Throttle::open_look(std::uint64_t ticks, Seconds most_cost) noexcept {
  const std::uint64_t end = clock_.ticks() + ticks;
  look_ticks_.store(ticks);
  most_look_cost_.store(most_cost.count());
  look_closes_.store(end);
  look_end_.store(end);
}

}  // namespace budget
RECFN_NAMESPACE_END
