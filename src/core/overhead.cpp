#include "core/overhead.hpp"

#include <recfn/observer.hpp>

#include <algorithm>

#include "core/failures.hpp"
#include "core/thread_state.hpp"
#include "platform/clock.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {
namespace {

constexpr std::uint64_t longest_round = 2048;
// A skipped call is too short to time. It takes two jumps and a write to memory.
constexpr double cycles_for_skipped_call = 3;
// The CPU does some of a step alongside the program's own work: this much in bench/real_code.
constexpr double overlapped_cycles = 25;
// A step that takes longer than this, and far longer than others, was preempted.
constexpr double longest_step = 50e-6;

}  // namespace

// Rounds grow with the run, so that a short one has enough of them. Their lengths are random, so
// that they keep step with no loop.
std::uint16_t OverheadMeter::start_next_round() noexcept {
  const std::uint16_t calls = running_ ? calls_in_round_ : 0;
  ++rounds_;
  calls_in_round_ =
      static_cast<std::uint16_t>(1 + scramble(rounds_) % std::min(rounds_, longest_round));
  calls_until_timed_ = running_ ? calls_in_round_ : INT32_MAX;  // This call comes by once more.
  return calls;
}

void OverheadMeter::set_running(bool running) noexcept {
  if (std::exchange(running_, running) != running) calls_until_timed_ = calls_in_round_ - 1;
  cycle_seconds_ = running ? platform::cycle_time().count() : 0;
}

void OverheadMeter::add_skipped(std::uint64_t calls) noexcept {
  if (!running_ || calls == 0 || calls > epoch_step) return;
  add_cycles(static_cast<double>(calls) * cycles_for_skipped_call);
}

void OverheadMeter::add_step(double seconds, std::uint16_t calls) noexcept {
  seconds = std::clamp(seconds, 0.0, std::max(longest_step, 16 * typical_step_));
  typical_step_ += (seconds - typical_step_) / 16;
  seconds -= std::min(seconds / 3, overlapped_cycles * platform::cycle_time().count());
  seconds_.store(seconds_.load() + seconds * calls, std::memory_order_relaxed);
}

// Begins later by what one reading takes, which is thus left out of the step.
TimedStep::TimedStep(OverheadMeter& meter, std::uint16_t calls) noexcept
    : meter_(meter), calls_(calls) {
  if (calls == 0) return;
  const std::uint64_t first = clock_.ticks();
  const std::uint64_t second = clock_.ticks();
  began_ = second + (second - first);
}

TimedStep::~TimedStep() {
  if (calls_ == 0) return;
  const auto ticks = static_cast<std::int64_t>(clock_.ticks() - began_);
  meter_.add_step(static_cast<double>(ticks) * clock_.period() * 1e-9, calls_);
}

}  // namespace detail

Observer& Observer::needs_overhead(bool yes) noexcept {
  // Their first calls measure, which is not for a guard to do.
  platform::counter_period();
  platform::cycle_time();
  return want(detail::wants_overhead, yes);
}

std::chrono::nanoseconds observing_time() noexcept {
  // For programs that never exit. Seldom, since a fork meanwhile would leave the loader locked.
  static std::atomic<std::int64_t> last_look{-1};
  const std::int64_t now = platform::monotonic_time() / std::chrono::seconds(10);
  if (last_look.exchange(now) != now) detail::warn_of_older_guards();
  double seconds = 0;
  detail::any_thread([&](const detail::ThreadState& thread) {
    seconds += thread.meter.seconds();
    return false;
  });
  return std::chrono::nanoseconds(static_cast<std::int64_t>(seconds * 1e9));
}

RECFN_NAMESPACE_END
