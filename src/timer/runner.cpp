// One block, from its setup to the release of its inputs.
#include "timer/runner.hpp"

#include <algorithm>
#include <array>
#include <utility>

RECFN_NAMESPACE_BEGIN
namespace timing {
namespace {

// An input's size is unknown, but memory cannot be filled at much over 10 GB/s, so a bound on the
// time that a block's inputs take to make is a bound on their memory.
constexpr Seconds max_prepare_time{0.02};
constexpr std::int64_t most_inputs_in_a_block = 1'000'000;

// Longer than the tick of any working clock.
constexpr Seconds max_unseen_time{0.03};
constexpr int max_unseen_blocks = 1000;

// Runs clean-up code while an exception is on its way out; that first exception is the one to keep.
template <class CleanUp>
void ignoring_errors(const CleanUp& clean_up) noexcept {
  try {
    clean_up();
  } catch (...) {
    return;
  }
}

}  // namespace

Runner::Runner(const Timer& timer) : config_(detail::TimerConfig::of(timer)) {
  if (base::find_allocation_hook() == base::AllocationHook::counting)
    counter_ = base::allocation_counter.load();
}

Runner::~Runner() {
  // If on_leave throws, the second call still restores the thread count.
  ignoring_errors([this] { leave(); });
  ignoring_errors([this] { leave(); });
}

void Runner::enter() {
  if (config_.threads_hook) threads_before_ = config_.threads_hook(config_.task.threads);
  if (config_.on_enter) config_.on_enter();
  entered_ = true;
}

void Runner::leave() {
  if (std::exchange(entered_, false) && config_.on_leave) config_.on_leave();
  if (const auto before = std::exchange(threads_before_, std::nullopt)) {
    config_.threads_hook(*before);
  }
}

bool Runner::switches_state() const {
  return config_.threads_hook || config_.on_enter || config_.on_leave;
}

Seconds Runner::run(std::int64_t calls) {
  if (config_.setup) config_.setup();
  const bool has_inputs = config_.prepare || config_.release;
  Seconds time{0};
  do {
    const std::int64_t batch = std::min(calls, batch_limit());
    time += has_inputs ? time_calls_on_inputs(batch) : time_calls(batch);
    calls -= batch;
  } while (calls > 0);
  block_time_ += time;
  return time;
}

void Runner::make_calls(std::int64_t calls) {
  if (counter_ == nullptr || calls == 0) return config_.run(calls);
  const recfn_allocation_counts before = *counter_();
  config_.run(calls);
  const recfn_allocation_counts after = *counter_();
  allocated_.calls += calls;
  allocated_.counts.allocations += after.allocations - before.allocations;
  allocated_.counts.bytes += after.bytes - before.bytes;
}

Seconds Runner::time_calls(std::int64_t calls) {
  const Stopwatch real;
  if (!config_.clock) {
    make_calls(calls);
    return std::max(real.elapsed(), shortest_block);
  }
  const std::chrono::nanoseconds start = config_.clock();
  make_calls(calls);
  const Seconds time = std::max<Seconds>(config_.clock() - start, shortest_block);
  if (time > overhead_) {
    unseen_blocks_ = 0;
    unseen_time_ = Seconds{0};
  } else if (calls > 0) {
    ++unseen_blocks_;
    unseen_time_ += real.elapsed();
  }
  return time;
}

Seconds Runner::time_calls_on_inputs(std::int64_t calls) {
  Seconds time{};
  try {
    const Stopwatch preparing;
    if (config_.prepare) config_.prepare(calls);
    last_prepare_time_ = preparing.elapsed();
    time = time_calls(calls);
  } catch (...) {
    if (config_.release) ignoring_errors(config_.release);
    throw;
  }
  const Stopwatch releasing;
  if (config_.release) config_.release();
  input_time_ += last_prepare_time_ + releasing.elapsed();
  return time;
}

void Runner::warm_up(std::int64_t at_least) {
  const Seconds end = block_time_ + config_.warmup_time;
  const Seconds input_end = input_time_ + config_.warmup_time;
  // Inputs are made for one call at a time, since nothing is known of their size yet.
  const std::int64_t count = std::max(config_.warmup_calls, at_least);
  const std::int64_t step = config_.prepare ? 1 : count;
  for (std::int64_t done = 0; done < count; done += step) run(step);

  for (std::int64_t calls = 1; block_time_ < end && input_time_ < input_end && !clock_is_blind();) {
    if (run(calls) > config_.warmup_time / 16) continue;
    if (calls == max_block_size) break;
    calls = grow(calls, 2 * calls);
  }
  forget_allocations();
}

Seconds Runner::measure_overhead() {
  std::array<Seconds, 5> times{};
  for (Seconds& time : times) time = run(0);
  std::sort(times.begin(), times.end());
  overhead_ = times[times.size() / 2];
  return overhead_;
}

std::int64_t Runner::grow(std::int64_t calls, std::int64_t wanted) {
  if (!config_.prepare) return std::min(wanted, max_block_size);
  wanted = std::min({wanted, most_inputs_in_a_block, batch_limit()});
  const auto affordable = [&] {
    const double factor = max_prepare_time / std::max(last_prepare_time_, shortest_block);
    return static_cast<std::int64_t>(
        std::min(factor * static_cast<double>(calls), static_cast<double>(wanted)));
  };
  // One slow reading may be a cold start or an interruption.
  if (affordable() < wanted && last_prepare_time_ < 10 * max_prepare_time) run(calls);
  return std::max(affordable(), calls);
}

bool Runner::clock_is_blind() const {
  return unseen_blocks_ >= max_unseen_blocks || unseen_time_ > max_unseen_time;
}

Measurement Runner::result(std::int64_t calls, std::vector<Seconds> times,
                           StopReason reason) const {
  // An injected clock may be a simulation, which the optimiser has no bearing on.
  Measurement measurement(calls, std::move(times), config_.task, reason,
                          config_.optimized || config_.clock);
  if (allocated_.calls == 0) return measurement;
  const auto each = [&](std::uint64_t all) {
    return static_cast<double>(all) / static_cast<double>(allocated_.calls);
  };
  return measurement.with_allocations(
      Allocations{each(allocated_.counts.allocations), each(allocated_.counts.bytes)});
}

}  // namespace timing
RECFN_NAMESPACE_END
