#include "platform/clock.hpp"

#if defined(RECFN_DETAIL_GNU) && defined(__x86_64__)
#include <cpuid.h>
#endif

#include <algorithm>
#include <atomic>

#include "base/errno_keeper.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {
namespace {

// An interrupt between the two clocks would skew the pair, so the tightest of a few tries counts.
ClockPoint read_both_clocks() noexcept {
  ClockPoint best;
  std::uint64_t best_gap = UINT64_MAX;
  for (int attempt = 0; attempt < 4; ++attempt) {
    const std::uint64_t before = read_counter();
    const std::chrono::nanoseconds time = monotonic_time();
    const std::uint64_t gap = read_counter() - before;
    if (gap > best_gap) continue;
    best_gap = gap;
    best = {before + gap / 2, time};
  }
  return best;
}

bool has_steady_counter() noexcept {
#if defined(RECFN_DETAIL_GNU) && defined(__x86_64__)
  unsigned eax = 0;
  unsigned ebx = 0;
  unsigned ecx = 0;
  unsigned edx = 0;
  constexpr unsigned invariant_tsc = 1U << 8;
  return system_trusts_counter(
      "tsc", __get_cpuid(0x80000007, &eax, &ebx, &ecx, &edx) && (edx & invariant_tsc) != 0);
#elif defined(RECFN_DETAIL_GNU) && defined(__aarch64__)
  return system_trusts_counter("arch_sys_counter", true);
#else
  return false;
#endif
}

double measure_counter_period() noexcept {
  if (!has_steady_counter()) return 0;
  const ClockPoint from = read_both_clocks();
  ClockPoint to = from;
  // Bounded, because the OS clock itself may stand still under a tool that fakes it.
  for (int turn = 0; turn < 10'000 && to.time - from.time < std::chrono::microseconds(30); ++turn) {
    to = read_both_clocks();
  }
  if (to.ticks <= from.ticks) return 0;
  const double period = static_cast<double>((to.time - from.time).count()) /
                        static_cast<double>(to.ticks - from.ticks);
  return period > 0.01 && period < 100 ? period : 0;
}

// Each multiplication waits for the one before it, which takes three cycles on most CPUs. The
// bounds are for emulators, and for clocks that are faked.
double measure_cycle_time() noexcept {
  constexpr int multiplications = 2000;
  double fastest = 1e-9;
  volatile std::uint64_t unknown = 3;
  for (int round = 0; round < 3; ++round) {
    const std::chrono::nanoseconds before = monotonic_time();
    std::uint64_t product = unknown;
    for (int i = 0; i < multiplications; ++i) product *= product;
    unknown = product;
    const std::chrono::duration<double> time = monotonic_time() - before;
    fastest = std::min(fastest, time.count() / (3 * multiplications));
  }
  return std::max(fastest, 0.15e-9);
}

}  // namespace

std::chrono::duration<double> cycle_time() noexcept {
  static std::atomic<double> known{0};
  if (known.load(std::memory_order_relaxed) == 0) {
    known.store(measure_cycle_time(), std::memory_order_relaxed);
  }
  return std::chrono::duration<double>(known.load(std::memory_order_relaxed));
}

double counter_period() noexcept {
  // Threads that race here each measure. A guarded static could be left locked by a fork.
  static std::atomic<double> known{-1};
  double period = known.load(std::memory_order_relaxed);
  if (period < 0) {
    period = measure_counter_period();
    known.store(period, std::memory_order_relaxed);
  }
  return period;
}

Clock::Clock(Function function) noexcept : function_(function) {
  if (function_ != nullptr) return;
  const double period = counter_period();
  if (period > 0) {
    period_ = period;
  } else {
    function_ = &monotonic_time;
  }
}

ClockPoint Clock::point() const noexcept {
  if (is_counter()) return read_both_clocks();
  const std::uint64_t now = call_function();
  return {now, std::chrono::nanoseconds(now)};
}

std::uint64_t Clock::call_function() const noexcept {
  const base::ErrnoKeeper keeper;
  return static_cast<std::uint64_t>(function_().count());
}

}  // namespace platform
RECFN_NAMESPACE_END
