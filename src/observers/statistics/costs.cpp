#include "observers/statistics/costs.hpp"

#include <algorithm>
#include <optional>

#include "observers/statistics/gatherer.hpp"
#include "observers/statistics/merger.hpp"

RECFN_NAMESPACE_BEGIN
namespace stats {
namespace {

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

// A clock of the user's is not called more often than a test of theirs would expect.
Costs costs_by_rule(const StatisticsOptions& options) {
  using Nanoseconds = std::chrono::duration<double, std::nano>;
  Seconds reads = Nanoseconds(20);
  if (options.clock == nullptr) {
    reads = 2 * time_each(64, [clock = platform::Clock()] { clock.ticks(); });
  }
  const bool skips_inline = options.overhead_budget == 0 && options.sampling_roots == 1;
  return {reads + Nanoseconds(15), reads + Nanoseconds(150), Nanoseconds(skips_inline ? 0.5 : 4)};
}

// The mean of the faster three quarters, since a busy moment must not shorten every later sample.
// One quantile would not do: some counters advance in steps of 10 ns.
Seconds typical_time(const ScopeStats& row) {
  constexpr int points = 30;
  Seconds sum{};
  for (int point = 0; point < points; ++point) sum += row.quantile(0.75 * (point + 0.5) / points);
  return sum / points;
}

struct Trial {
  Seconds per_call{};
  Seconds reported{};
};

std::optional<Trial> try_empty_scopes(double rate, int calls) {
  StatisticsOptions options;
  options.overhead_budget = 1;
  options.memory_limit = 4 * StoreLimits::least_memory;
  const auto gatherer = std::make_shared<Gatherer>(options, Costs{Seconds(1e-9)});
  std::error_code error;
  const ObserverHandle handle =
      add_thread_observer(Gatherer::make_observer(gatherer).sampling_sites(rate), error);
  const EnabledGuard observed(true);
  if (!is_active()) return std::nullopt;

  Trial trial;
  trial.per_call = time_each(calls, [] { RECFN_SCOPE_IN("recfn", "(calibration)"); });
  const Summary summary = Merger().read(*gatherer->store(), {gatherer->clock().period()});
  if (summary.rows.empty()) return rate == 0 ? std::optional(trial) : std::nullopt;
  trial.reported = typical_time(summary.rows.front());
  return trial;
}

}  // namespace

Costs costs_of(const StatisticsOptions& options) {
  Costs costs = costs_by_rule(options);
  const bool skips_calls = options.overhead_budget > 0 || options.sampling < 1;
  if (!skips_calls || options.clock != nullptr || is_active()) return costs;

  constexpr int period = 32;
  const std::optional<Trial> all = try_empty_scopes(1, 128);
  const std::optional<Trial> none = try_empty_scopes(0, 1024);
  const std::optional<Trial> few = try_empty_scopes(1.0 / period, 64 * period);
  if (!all || !none || !few || all->per_call <= Seconds::zero()) return costs;
  costs.measured = all->per_call;
  costs.sampled = std::max(all->per_call, period * (few->per_call - none->per_call));
  if (options.overhead_budget > 0) costs.skipped = none->per_call;
  costs.inside_sample = few->reported;
  return costs;
}

}  // namespace stats
RECFN_NAMESPACE_END
