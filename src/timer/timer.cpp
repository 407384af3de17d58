// The Timer's four methods: each picks a block size and a stopping rule for one shared loop.
#include <recfn/timer/timer.hpp>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "timer/block_size.hpp"
#include "timer/checks.hpp"
#include "timer/progress_line.hpp"
#include "timer/runner.hpp"
#include "timer/stopping_rules.hpp"

RECFN_NAMESPACE_BEGIN
namespace timing {
namespace {

constexpr Seconds adaptive_sizing_budget{0.05};
constexpr Seconds measure_block_time{100e-6};
constexpr Seconds no_limit{HUGE_VAL};

// Without this, cheap calls on costly inputs would take hours to add up to min_run_time.
constexpr Seconds default_input_allowance{10};

struct Plan {
  BlockSize size;
  Seconds min_run_time{0};
  Seconds max_run_time = no_limit;
  // Takes each block's time for one call. Without a rule, the run completes at min_run_time.
  std::function<bool(double)> rule{};
  bool limit_real_time = false;
  bool keep_sizing_block = false;
};

Measurement take_blocks(Runner& runner, const Plan& plan) {
  const detail::TimerConfig& config = runner.config();
  const std::int64_t calls = plan.size.calls;
  if (!plan.size.measurable) {
    return runner.result(calls, {plan.size.time}, StopReason::unmeasurable);
  }
  if (!plan.keep_sizing_block) runner.forget_allocations();
  const Seconds expected = plan.rule ? plan.max_run_time : plan.min_run_time;
  const Seconds input_allowance = std::max(expected, default_input_allowance);
  const Stopwatch real;
  ProgressLine progress(config.progress);

  std::vector<Seconds> times;
  Seconds total{0};
  StopReason reason = StopReason::none;
  while (reason == StopReason::none) {
    const Seconds time =
        times.empty() && plan.keep_sizing_block ? plan.size.time : runner.run(calls);
    times.push_back(time);
    total += time;
    if (config.on_block) config.on_block(calls, time);

    const bool satisfied = !plan.rule || plan.rule(time.count() / static_cast<double>(calls));
    const Seconds used = plan.limit_real_time ? std::max(total, real.elapsed()) : total;
    if (runner.clock_is_blind()) {
      reason = StopReason::unmeasurable;
    } else if (satisfied && total >= plan.min_run_time) {
      reason = plan.rule ? StopReason::converged : StopReason::completed;
      if (total <= shortest_block) reason = StopReason::unmeasurable;
    } else if (used > plan.max_run_time || runner.input_time() > input_allowance) {
      reason = StopReason::time_limit;
    } else if (times.size() == max_blocks) {
      reason = StopReason::block_limit;
    } else {
      progress.update(times.size(), "blocks", used, expected);
    }
  }
  return runner.result(calls, std::move(times), reason);
}

template <class MakePlan>
Measurement run_plan(const Timer& timer, std::int64_t warmup_calls, const MakePlan& make_plan) {
  Runner runner(timer);
  runner.enter();
  runner.warm_up(warmup_calls);
  Measurement measurement = take_blocks(runner, make_plan(runner));
  runner.leave();
  return measurement;
}

}  // namespace
}  // namespace timing

Measurement Timer::timeit(std::int64_t number) const {
  timing::require_positive("number", static_cast<double>(number));
  return timing::run_plan(*this, 0, [&](timing::Runner& runner) {
    runner.run(std::max<std::int64_t>(number / 100, 2));
    return timing::Plan{{number}};
  });
}

Measurement Timer::blocked_autorange(const BlockedOptions& options) const {
  timing::require_not_negative("min_run_time", options.min_run_time.count());
  return timing::run_plan(*this, 0, [&](timing::Runner& runner) {
    return timing::Plan{size_by_powers_of_ten(runner, options.min_run_time), options.min_run_time};
  });
}

Measurement Timer::adaptive_autorange(const AdaptiveOptions& options) const {
  timing::require_positive("threshold", options.threshold);
  timing::require_run_times(options.min_run_time, options.max_run_time);
  timing::SpreadRule<> rule(options.threshold);
  return timing::run_plan(*this, 0, [&](timing::Runner& runner) {
    return timing::Plan{size_by_powers_of_ten(runner, timing::adaptive_sizing_budget),
                        options.min_run_time, options.max_run_time,
                        [&rule](double time) { return rule.add(time); }};
  });
}

Measurement Timer::measure(const MeasureOptions& options) const {
  timing::require_positive("precision", options.precision);
  timing::require_run_times(options.min_run_time, options.max_run_time);
  timing::PrecisionRule<> rule(options.precision);
  return timing::run_plan(*this, 1, [&](timing::Runner& runner) {
    timing::Plan plan{size_for_duration(runner, timing::measure_block_time, options.max_run_time),
                      options.min_run_time, options.max_run_time,
                      [&rule](double time) { return rule.add(time); }};
    plan.limit_real_time = !config_->clock;
    plan.keep_sizing_block = plan.size.calls == 1 && plan.size.time > options.max_run_time / 100;
    return plan;
  });
}

Timer::Timer(std::function<void(std::int64_t)> run, std::function<void(std::int64_t)> prepare,
             std::function<void()> release, bool optimized)
    : config_(std::make_unique<detail::TimerConfig>()) {
  if (!run) throw std::invalid_argument("recfn: run must not be an empty function");
  config_->run = std::move(run);
  config_->prepare = std::move(prepare);
  config_->release = std::move(release);
  config_->optimized = optimized;
}

Timer Timer::from_block(std::function<void(std::int64_t)> run,
                        std::function<void(std::int64_t)> prepare, std::function<void()> release) {
  return {std::move(run), std::move(prepare), std::move(release), true};
}

Timer::Timer(const Timer& other) : config_(std::make_unique<detail::TimerConfig>(*other.config_)) {}

Timer& Timer::operator=(const Timer& other) {
  if (this != &other) *config_ = *other.config_;
  return *this;
}

Timer::~Timer() = default;

const TaskSpec& Timer::task() const noexcept { return config_->task; }

Timer& Timer::label(std::string text) {
  config_->task.label = std::move(text);
  return *this;
}

Timer& Timer::sub_label(std::string text) {
  config_->task.sub_label = std::move(text);
  return *this;
}

Timer& Timer::description(std::string text) {
  config_->task.description = std::move(text);
  return *this;
}

Timer& Timer::env(std::string text) {
  config_->task.env = std::move(text);
  return *this;
}

Timer& Timer::threads(int count) {
  timing::require_positive("threads", count);
  config_->task.threads = count;
  return *this;
}

Timer& Timer::items(double per_call) {
  timing::require_not_negative("items", per_call);
  config_->task.items = per_call;
  return *this;
}

Timer& Timer::bytes(double per_call) {
  timing::require_not_negative("bytes", per_call);
  config_->task.bytes = per_call;
  return *this;
}

Timer& Timer::threads_hook(std::function<int(int)> hook) {
  config_->threads_hook = std::move(hook);
  return *this;
}

Timer& Timer::setup(std::function<void()> hook) {
  config_->setup = std::move(hook);
  return *this;
}

Timer& Timer::on_enter(std::function<void()> hook) {
  config_->on_enter = std::move(hook);
  return *this;
}

Timer& Timer::on_leave(std::function<void()> hook) {
  config_->on_leave = std::move(hook);
  return *this;
}

Timer& Timer::on_block(std::function<void(std::int64_t, Seconds)> callback) {
  config_->on_block = std::move(callback);
  return *this;
}

Timer& Timer::warmup(std::int64_t calls) {
  timing::require_not_negative("warmup", static_cast<double>(calls));
  config_->warmup_calls = calls;
  return *this;
}

Timer& Timer::warmup(Seconds time) {
  timing::require_not_negative("warmup", time.count());
  config_->warmup_time = time;
  return *this;
}

Timer& Timer::max_inputs(std::int64_t count) {
  timing::require_positive("max_inputs", static_cast<double>(count));
  config_->max_inputs = count;
  return *this;
}

Timer& Timer::clock(std::function<std::chrono::nanoseconds()> now) {
  config_->clock = std::move(now);
  return *this;
}

Timer& Timer::progress(bool show) {
  config_->progress = show;
  return *this;
}

RECFN_NAMESPACE_END
