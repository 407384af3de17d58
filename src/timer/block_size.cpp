// The two searches for a block size.
#include "timer/block_size.hpp"

#include <algorithm>
#include <cmath>

RECFN_NAMESPACE_BEGIN
namespace timing {
namespace {

// No real call takes under a picosecond: such a loop has been optimised away.
constexpr Seconds shortest_billion_calls{1e-3};

}  // namespace

BlockSize size_by_powers_of_ten(Runner& runner, Seconds budget) {
  const Seconds overhead = runner.measure_overhead();
  for (std::int64_t calls = 1;; calls *= 10) {
    const Seconds time = runner.run(calls);
    if (runner.clock_is_blind()) return {calls, time, false};
    if ((overhead / time <= 1e-4 && time >= budget / 1000) || time > budget) return {calls, time};
    if (10 * calls > max_block_size) return {calls, time, time > shortest_billion_calls};
    if (runner.grow(calls, 10 * calls) < 10 * calls) return {calls, time};
  }
}

BlockSize size_for_duration(Runner& runner, Seconds target, Seconds time_limit) {
  constexpr int confirmations = 4;
  const Seconds longest = time_limit / 100;
  const auto lengthen = [&](Seconds to) { target = std::max(target, std::min(to, longest)); };
  lengthen(500 * runner.measure_overhead());

  bool below_one_tick = false;
  int confirmed = 0;
  for (std::int64_t calls = 1;;) {
    Seconds time = runner.run(calls);
    if (calls == 1 && time > longest) return {calls, time};
    // An interruption only ever adds time.
    time = std::min(time, runner.run(calls));
    if (runner.clock_is_blind()) return {calls, time, false};

    // The first time that a coarse clock shows is a few of its ticks.
    if (below_one_tick && time > shortest_block) lengthen(100 * time);
    below_one_tick = time <= shortest_block;

    if (time >= 0.8 * target || time > longest) {
      // A statement that is still warming up falls short of the target on a later try.
      if (++confirmed == confirmations || time > longest / 10) return {calls, time};
      continue;
    }
    if (calls == max_block_size) return {calls, time, time > shortest_billion_calls};
    const double wanted = std::ceil(static_cast<double>(calls) * std::min(target / time, 10.0));
    const std::int64_t grown = runner.grow(calls, static_cast<std::int64_t>(wanted));
    if (grown == calls) return {calls, time};
    calls = grown;
  }
}

}  // namespace timing
RECFN_NAMESPACE_END
