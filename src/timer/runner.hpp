// Runs a Timer's blocks and hooks. Every method and the paired comparison go through it.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include <recfn/timer/timer.hpp>

#include "base/allocation_counts.hpp"

RECFN_NAMESPACE_BEGIN

struct detail::TimerConfig {
  static const TimerConfig& of(const Timer& timer) { return *timer.config_; }

  std::function<void(std::int64_t)> run;
  std::function<void(std::int64_t)> prepare;
  std::function<void()> release;
  bool optimized = true;

  TaskSpec task;
  std::function<int(int)> threads_hook;
  std::function<void()> setup;
  std::function<void()> on_enter;
  std::function<void()> on_leave;
  std::function<void(std::int64_t, Seconds)> on_block;
  std::int64_t warmup_calls = 0;
  Seconds warmup_time{0};
  std::int64_t max_inputs = INT64_MAX;
  std::function<std::chrono::nanoseconds()> clock;  // empty for the steady clock
  bool progress = true;
};

namespace timing {

inline constexpr std::size_t max_blocks = 5'000'000;
inline constexpr std::int64_t max_block_size = INT32_MAX;
inline constexpr Seconds shortest_block{1e-9};

/// Real time, whatever clock the Timer was given.
class Stopwatch {
 public:
  Seconds elapsed() const { return std::chrono::steady_clock::now() - start_; }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// One run of one Timer. If it is destroyed while entered, an exception is on its way out: it then
/// leaves, and drops any second exception.
class Runner {
 public:
  explicit Runner(const Timer& timer);
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  ~Runner();

  const detail::TimerConfig& config() const { return config_; }

  /// Applies the thread count and calls on_enter; leave undoes both.
  void enter();
  void leave();
  bool switches_state() const;

  /// The most calls that can be timed in one go.
  std::int64_t batch_limit() const { return config_.prepare ? config_.max_inputs : INT64_MAX; }
  /// Times a block, as shortest_block at least. One over batch_limit() is the sum of its parts.
  Seconds run(std::int64_t calls);
  /// Runs the warm-up that the Timer asks for, and `at_least` calls.
  void warm_up(std::int64_t at_least);
  /// The median of five empty blocks.
  Seconds measure_overhead();

  /// How far toward `wanted` a block may grow from the last one, of `calls`, before its inputs
  /// take too much memory. It may run that block again.
  std::int64_t grow(std::int64_t calls, std::int64_t wanted);

  /// Whether calls have gone on for a while without the clock telling them from an empty block.
  bool clock_is_blind() const;
  /// The sum of all blocks, on the Timer's clock.
  Seconds block_time() const { return block_time_; }
  /// Real time that went into making and destroying inputs.
  Seconds input_time() const { return input_time_; }

  /// Leaves the blocks so far out of the allocations that result() gives.
  void forget_allocations() { allocated_ = {}; }

  Measurement result(std::int64_t calls, std::vector<Seconds> times, StopReason reason) const;

 private:
  struct Allocated {
    std::int64_t calls = 0;
    recfn_allocation_counts counts{};
  };

  void make_calls(std::int64_t calls);
  Seconds time_calls(std::int64_t calls);
  Seconds time_calls_on_inputs(std::int64_t calls);

  const detail::TimerConfig& config_;
  /// Null without the allocation hook.
  recfn_allocation_counter counter_ = nullptr;
  Allocated allocated_;
  bool entered_ = false;
  std::optional<int> threads_before_;
  Seconds overhead_ = shortest_block;
  Seconds block_time_{0};
  Seconds input_time_{0};
  Seconds last_prepare_time_{0};
  int unseen_blocks_ = 0;  // in a row
  Seconds unseen_time_{0};
};

}  // namespace timing
RECFN_NAMESPACE_END
