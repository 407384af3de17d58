// Reading a thread's CPU clock is a system call, so it is read only if the thread may have left its
// CPU. Where the OS has no flag for that, any gap of a few microseconds between events counts.
#include "measures/cpu.hpp"

#include <atomic>

#include "measures/wait_ledger.hpp"
#include "platform/clock.hpp"
#include "platform/fork.hpp"

RECFN_NAMESPACE_BEGIN
namespace measures {
namespace {

// No two switches fit into this many nanoseconds.
constexpr double shortest_gap = 2e3;
// A hypervisor takes the CPU without a switch, so the clock is read after this many gaps anyway.
constexpr std::uint64_t gaps_between_readings = 250;
// A reading that took this many may have been interrupted.
constexpr std::uint64_t gaps_in_slow_reading = 10;

std::atomic<std::uint64_t> gap_ticks{0};
std::atomic<bool> system_tells_why{false};
std::atomic<bool> system_flags_switches{false};

struct RealSystem {
  static auto wall_time() noexcept { return platform::monotonic_time(); }
  static auto cpu_time() noexcept { return platform::thread_cpu_time(); }
  static auto switches() noexcept { return platform::thread_switches(); }
  static auto queue_time() noexcept { return platform::thread_queue_time(); }
  static bool tells_why() noexcept { return system_tells_why.load(std::memory_order_relaxed); }
};

struct ThreadWaits {
  std::uint64_t last_look = 0;
  std::uint64_t last_reading = 0;
  WaitLedger ledger{};

  bool is_stale(std::uint64_t now, std::uint64_t gap) const noexcept {
    if (now - last_reading >= gaps_between_readings * gap) return true;
    return system_flags_switches.load(std::memory_order_relaxed) ? platform::may_have_switched()
                                                                 : now - last_look >= 2 * gap;
  }

  void read(std::uint64_t now) noexcept {
    if (system_flags_switches.load(std::memory_order_relaxed)) platform::watch_for_switch();
    RealSystem system;
    ledger.update(system);
    last_reading = now;
  }

  WaitsReading result(std::uint64_t now, std::uint64_t gap) noexcept {
    last_look = now;
    return {{static_cast<std::uint64_t>(ledger.blocked().count()),
             static_cast<std::uint64_t>(ledger.preempted().count())},
            now + gap};
  }
};

thread_local ThreadWaits thread_waits;

// The child's CPU clock starts from zero.
void restart_waits_in_child() {
  thread_waits.ledger.restart();
  thread_waits.last_reading = 0;
}

}  // namespace

std::vector<Measure> prepare_cpu() {
  const platform::SchedulerAbilities abilities = platform::scheduler_abilities();
  system_tells_why.store(abilities.tells_why);
  system_flags_switches.store(abilities.flags_switches);
  const auto gap = static_cast<std::uint64_t>(shortest_gap / platform::Clock().period()) + 1;
  if (gap_ticks.exchange(gap) == 0) platform::listen_to_forks_for_good<restart_waits_in_child>();
  if (!abilities.tells_why) return {Measure::cpu, Measure::blocked};
  return {Measure::cpu, Measure::blocked, Measure::preempted};
}

WaitsReading read_waits(std::uint64_t now) noexcept {
  const std::uint64_t gap = gap_ticks.load(std::memory_order_relaxed);
  ThreadWaits& own = thread_waits;
  if (own.is_stale(now, gap)) own.read(now);
  return own.result(now, gap);
}

// The end of a system call is a likely place to be preempted, hence the further rounds.
WaitsReading read_waits_before(std::uint64_t& now) noexcept {
  const std::uint64_t gap = gap_ticks.load(std::memory_order_relaxed);
  ThreadWaits& own = thread_waits;
  bool stale = own.is_stale(now, gap);
  for (int round = 0; stale && round < 3; ++round) {
    own.read(now);
    now = platform::Clock().ticks();
    stale = now - own.last_reading >= gaps_in_slow_reading * gap ||
            (system_flags_switches.load(std::memory_order_relaxed) && own.is_stale(now, gap));
  }
  return own.result(now, gap);
}

}  // namespace measures
RECFN_NAMESPACE_END
