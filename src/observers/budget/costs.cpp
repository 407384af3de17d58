#include "observers/budget/costs.hpp"

#include <recfn/observer.hpp>

#include <algorithm>
#include <atomic>
#include <numeric>
#include <vector>

#include "base/torch_op_cost.hpp"
#include "platform/background_thread.hpp"
#include "platform/fence.hpp"

RECFN_NAMESPACE_BEGIN
namespace budget {
namespace {

// In seconds; 0 until real guards have been timed.
std::atomic<double> timed_skip{0};
std::atomic<double> timed_inside_sample{0};

// The fastest of a few rounds, so that neither cold caches nor an interruption count.
template <class Action>
Seconds time_each(int calls, Action action) {
  auto fastest = std::chrono::nanoseconds::max();
  for (int round = 0; round < 5; ++round) {
    const std::chrono::nanoseconds before = platform::monotonic_time();
    for (int call = 0; call < calls; ++call) action();
    fastest = std::min(fastest, platform::monotonic_time() - before);
  }
  return Seconds(fastest) / calls;
}

// Gives the time of a call, and adds the ticks of each sample to `samples`.
Seconds time_empty_scopes(double rate, std::vector<double>& samples) {
  const platform::Clock clock;
  const auto start = [&](const Call&) {
    platform::finish_earlier_instructions();
    const std::uint64_t now = clock.ticks();
    platform::finish_earlier_instructions();
    return now;
  };
  const auto end = [&](const Call&, std::uint64_t began) {
    platform::finish_earlier_instructions();
    const std::uint64_t now = clock.ticks();
    if (samples.size() < samples.capacity()) samples.push_back(static_cast<double>(now - began));
  };
  std::error_code error;
  const ObserverHandle handle =
      add_thread_observer(Observer(start, end, ErrnoUntouched{}).sampling_sites(rate), error);
  const EnabledGuard observed(true);
  return time_each(2048, [] { RECFN_SCOPE_IN("recfn", "(calibration)"); });
}

void time_real_guards() {
  std::vector<double> samples;
  samples.reserve(1024);
  const Seconds skipped = time_empty_scopes(1e-9, samples);
  time_empty_scopes(1.0 / 32, samples);
  // The mean of the faster three quarters, since a busy moment must not shorten every later sample.
  // One quantile would not do: some counters advance in steps of 10 ns.
  std::sort(samples.begin(), samples.end());
  samples.resize(samples.size() * 3 / 4);
  if (samples.empty()) return;
  const double ticks =
      std::accumulate(samples.begin(), samples.end(), 0.0) / static_cast<double>(samples.size());
  timed_inside_sample.store(ticks * platform::Clock().period() * 1e-9);
  timed_skip.store(skipped.count());
}

}  // namespace

Costs costs_with(platform::Clock::Function clock) {
  if (clock != nullptr) return nominal_costs;
  if (timed_skip.load() == 0 && !is_active()) time_real_guards();
  // The numbers of cycles are those seen in bench/real_code, where caches and predictors are
  // shared.
  const Seconds cycle = platform::cycle_time();
  const Seconds reads = 2 * time_each(64, [real = platform::Clock()] { real.ticks(); });
  const Seconds skipped(timed_skip.load());
  return {reads + 150 * cycle, reads + 450 * cycle, skipped.count() > 0 ? skipped : 30 * cycle,
          Seconds(timed_inside_sample.load()), base::cycles_for_cold_torch_callback * cycle};
}

std::chrono::nanoseconds overhead_so_far() noexcept {
  return observing_time() + platform::BackgroundThread::cpu_time_of_all();
}

}  // namespace budget
RECFN_NAMESPACE_END
