// Joins the policy and the ledger of each thread to the real clocks.
#include "measures/cpu.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "base/unavailable.hpp"
#include "measures/reading_policy.hpp"
#include "measures/wait_ledger.hpp"
#include "platform/clock.hpp"
#include "platform/fork.hpp"
#include "platform/thread_local.hpp"

RECFN_NAMESPACE_BEGIN
namespace measures {
namespace {

// No thread leaves its CPU and comes back in this time.
constexpr std::chrono::nanoseconds step_time = std::chrono::microseconds(2);
constexpr int readings_in_long_gap = 50;
constexpr std::chrono::nanoseconds most_for_long_gap = std::chrono::microseconds(100);

// Set by prepare_cpu(), before any observer reads them.
std::atomic<std::uint64_t> step_ticks{0};
std::atomic<std::uint64_t> long_gap_ticks{0};
std::atomic<bool> system_tells_why{false};

Gaps system_gaps() noexcept {
  return {step_ticks.load(std::memory_order_relaxed),
          long_gap_ticks.load(std::memory_order_relaxed)};
}

struct RealSystem {
  static auto wall_time() noexcept { return platform::monotonic_time(); }
  static auto cpu_time() noexcept { return platform::thread_cpu_time(); }
  static auto switches() noexcept { return platform::thread_switches(); }
  static bool tells_why() noexcept { return system_tells_why.load(std::memory_order_relaxed); }
};

struct ThreadWaits {
  ReadingPolicy policy{};
  WaitLedger ledger{};

  /// Says whether the thread has blocked.
  bool read() noexcept {
    const std::chrono::nanoseconds before = ledger.blocked();
    RealSystem system;
    ledger.update(system);
    return ledger.blocked() != before;
  }

  WaitsReading until(std::uint64_t tick) const noexcept {
    return {{static_cast<std::uint64_t>(ledger.blocked().count()),
             static_cast<std::uint64_t>(ledger.preempted().count())},
            tick};
  }
};

RECFN_THREAD_LOCAL ThreadWaits thread_waits;

// The child's CPU clock starts from zero.
void restart_waits_in_child() {
  ThreadWaits& own = platform::own_copy(thread_waits);
  own.ledger.restart();
  own.policy = {};
}

// Sandboxes may count no switches, even for a sleep.
bool can_tell_why() noexcept {
  for (int tries = 0; tries < 3 && platform::thread_switches().voluntary == 0; ++tries)
    platform::sleep_for(std::chrono::microseconds(100));
  return platform::thread_switches().voluntary != 0;
}

}  // namespace

std::chrono::nanoseconds time_of_reading() noexcept {
  auto fastest = std::chrono::nanoseconds::max();
  for (int round = 0; round < 8; ++round) {
    const std::chrono::nanoseconds before = platform::monotonic_time();
    platform::thread_cpu_time();
    fastest = std::min(fastest, platform::monotonic_time() - before);
  }
  return fastest;
}

std::vector<Measure> prepare_cpu() {
  if (base::on_windows) base::refuse_as_unavailable("measuring CPU time");
  if (step_ticks.load() == 0) {
    const auto ticks = [](std::chrono::nanoseconds time) {
      return static_cast<std::uint64_t>(static_cast<double>(time.count()) /
                                        platform::Clock().period());
    };
    system_tells_why.store(can_tell_why());
    long_gap_ticks.store(
        ticks(std::min(readings_in_long_gap * time_of_reading(), most_for_long_gap)));
    if (step_ticks.exchange(ticks(step_time) + 1) == 0)
      platform::listen_to_forks_for_good<restart_waits_in_child>();
  }
  if (!RealSystem::tells_why()) return {Measure::cpu, Measure::blocked};
  return {Measure::cpu, Measure::blocked, Measure::preempted};
}

WaitsReading read_waits(std::uint64_t now) noexcept {
  const Gaps gaps = system_gaps();
  ThreadWaits& own = platform::own_copy(thread_waits);
  if (own.policy.look(now, gaps)) own.policy.note_reading(now, own.read());
  return own.until(now + gaps.step);
}

// The end of a system call is a likely place to be preempted, so a slow reading is repeated.
WaitsReading read_waits_before(std::uint64_t& now) noexcept {
  const Gaps gaps = system_gaps();
  ThreadWaits& own = platform::own_copy(thread_waits);
  bool due = own.policy.look(now, gaps);
  for (int round = 0; due && round < 3; ++round) {
    const bool has_blocked = own.read();
    const std::uint64_t before = std::exchange(now, platform::Clock().ticks());
    own.policy.note_reading(now, has_blocked);
    due = now - before >= 10 * gaps.step;
  }
  return own.until(now + gaps.step);
}

}  // namespace measures
RECFN_NAMESPACE_END
