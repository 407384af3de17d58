// Times a callable. Only the loop around the statement is a template; the policy is compiled.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <recfn/detail/config.hpp>
#include <recfn/timer/barrier.hpp>
#include <recfn/timer/measurement.hpp>

RECFN_NAMESPACE_BEGIN

struct BlockedOptions {
  Seconds min_run_time{0.2};
};

struct AdaptiveOptions {
  double threshold = 0.1;  ///< For IQR / median.
  Seconds min_run_time{0.01};
  Seconds max_run_time{10};  ///< Overrides the others.
};

struct MeasureOptions {
  double precision = 0.01;  ///< How far the median's 95% interval may reach, as a share of it.
  Seconds min_run_time{0.01};
  Seconds max_run_time{10};  ///< Overrides the others.
};

namespace detail {

struct TimerConfig;

template <class Statement, class... Input>
RECFN_DETAIL_INLINE void call_and_keep(Statement& statement, Input&&... input) {
  if constexpr (std::is_void_v<decltype(statement(std::forward<Input>(input)...))>) {
    statement(std::forward<Input>(input)...);
    clobber_memory();
  } else {
    const auto& result = statement(std::forward<Input>(input)...);
    do_not_optimize(result);
  }
}

// The loops are aligned so that equal statements sit alike in their cache lines.
template <class Statement>
RECFN_DETAIL_NOINLINE RECFN_DETAIL_ATTRIBUTE(aligned(64)) void repeat_calls(Statement& statement,
                                                                            std::int64_t calls) {
  for (; calls > 0; --calls) call_and_keep(statement);
}

template <class Statement, class Slot>
RECFN_DETAIL_NOINLINE RECFN_DETAIL_ATTRIBUTE(aligned(64)) void call_on_each(
    Statement& statement, std::vector<Slot>& slots) {
  for (Slot& slot : slots) {
    // A statement that takes its input by value must not pay for a copy.
    if constexpr (std::is_invocable_v<Statement&, decltype(slot.input)>) {
      call_and_keep(statement, std::move(slot.input));
    } else {
      call_and_keep(statement, slot.input);
    }
  }
}

}  // namespace detail

// Other compilers do not tell, and get no warning.
#if defined(__OPTIMIZE__) || !defined(__GNUC__)
#define RECFN_DETAIL_OPTIMIZED true
#else
#define RECFN_DETAIL_OPTIMIZED false
#endif

/// Runs a statement in blocks: the setup, a clock read, N calls, a clock read.
///
/// Everything runs on the calling thread. Copies share the statement. An exception from it or from
/// any hook reaches the caller, after `on_leave` has run and the thread count is restored. A
/// nonsense argument throws std::invalid_argument, which names it.
class RECFN_API Timer {
 public:
  /// Times `statement()`. What it returns is kept from the optimiser.
  template <class Statement, class = std::enable_if_t<std::is_invocable_v<Statement&>>>
  explicit Timer(Statement statement)
      : Timer([shared = std::make_shared<Statement>(std::move(statement))](
                  std::int64_t calls) { detail::repeat_calls(*shared, calls); },
              nullptr, nullptr, RECFN_DETAIL_OPTIMIZED) {}

  /// Times `statement(input)`, each call on its own result of `make_input()`. A block's inputs are
  /// all made before it and destroyed after it, untimed; `max_inputs` bounds their number. A
  /// statement that takes its input by value destroys it inside the timed block.
  template <class MakeInput, class Statement>
  static Timer with_input(MakeInput make_input, Statement statement) {
    struct Slot {
      std::decay_t<std::invoke_result_t<MakeInput&>> input;
    };
    struct State {
      MakeInput make;
      Statement call;
      std::vector<Slot> slots;
    };
    auto state = std::make_shared<State>(State{std::move(make_input), std::move(statement), {}});
    return Timer([state](std::int64_t) { detail::call_on_each(state->call, state->slots); },
                 [state](std::int64_t calls) {
                   state->slots.reserve(static_cast<std::size_t>(calls));
                   for (; calls > 0; --calls) state->slots.push_back(Slot{state->make()});
                 },
                 [state] { state->slots.clear(); }, RECFN_DETAIL_OPTIMIZED);
  }

  /// For a statement with its own loop: `run(calls)` makes that many calls, perhaps 0. If they need
  /// inputs, `prepare(calls)` makes them and `release()` destroys them, untimed.
  static Timer from_block(std::function<void(std::int64_t calls)> run,
                          std::function<void(std::int64_t calls)> prepare = nullptr,
                          std::function<void()> release = nullptr);

  Timer(const Timer& other);
  Timer& operator=(const Timer& other);
  ~Timer();

  /// These set the fields of task().
  Timer& label(std::string text);
  Timer& sub_label(std::string text);
  Timer& description(std::string text);
  Timer& env(std::string text);
  Timer& threads(int count);
  Timer& items(double per_call);
  Timer& bytes(double per_call);
  const TaskSpec& task() const noexcept;

  /// Makes `threads` take effect. The hook sets a pool's size and returns the size that it had; it
  /// is called again with that when the run, or this side's turn in a comparison, ends.
  Timer& threads_hook(std::function<int(int threads)> hook);
  /// Runs before every block, untimed.
  Timer& setup(std::function<void()> hook);
  /// These run, untimed, around a whole run, or around each of this side's turns in a comparison.
  Timer& on_enter(std::function<void()> hook);
  Timer& on_leave(std::function<void()> hook);
  /// Runs after every block that goes into the result, untimed.
  Timer& on_block(std::function<void(std::int64_t calls, Seconds block_time)> callback);
  /// Discards this many calls, or calls for this long, at the start of every run.
  Timer& warmup(std::int64_t calls = 1);
  Timer& warmup(Seconds time);
  /// Holds at most this many inputs at once, by keeping blocks that short. `timeit` instead times
  /// its block in parts, and adds them up.
  Timer& max_inputs(std::int64_t count);
  /// Replaces std::chrono::steady_clock. It is read exactly twice a block, or part of one.
  Timer& clock(std::function<std::chrono::nanoseconds()> now);
  /// Whether a run of over a second shows a progress line, if stderr is a terminal. On by default.
  Timer& progress(bool show);

  /// Measures one block of `number` calls, after a short one that is discarded.
  Measurement timeit(std::int64_t number) const;
  /// Picks a block size, and takes blocks until they add up to `min_run_time`.
  Measurement blocked_autorange(const BlockedOptions& options = {}) const;
  /// Picks a block size, and takes blocks until IQR / median is under the threshold.
  Measurement adaptive_autorange(const AdaptiveOptions& options = {}) const;
  /// Warms up, and takes blocks until the median is known to the precision asked.
  Measurement measure(const MeasureOptions& options = {}) const;

 private:
  friend struct detail::TimerConfig;

  Timer(std::function<void(std::int64_t)> run, std::function<void(std::int64_t)> prepare,
        std::function<void()> release, bool optimized);

  std::unique_ptr<detail::TimerConfig> config_;
};

RECFN_NAMESPACE_END
