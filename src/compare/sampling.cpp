#include "compare/sampling.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "timer/order_statistics.hpp"

RECFN_NAMESPACE_BEGIN
namespace comparing {
namespace {

// Most noise is new with each launch, so many short launches tell more than a few long ones.
constexpr Seconds shortest_launch{0.004};
constexpr Seconds longest_launch{0.1};
// Most turns this short meet no interrupt, so their median leaves interrupts out.
constexpr Seconds shortest_turn{50e-6};
// Google Benchmark goes through all names before each turn.
constexpr std::size_t most_names_for_turns = 1000;

struct Plan {
  Method method = Method::side_by_side;
  ClockKind clock = ClockKind::cpu;
  bool on_one_cpu = false;
  RunOptions run{};
  std::size_t place = 0;
  /// How long each side measures in a launch that takes turns.
  Seconds time_in_turns{};
};

bool has_suffix(std::string_view name, std::string_view suffix) {
  name = name.substr(0, name.rfind("/threads:"));
  return name.size() >= suffix.size() && name.substr(name.size() - suffix.size()) == suffix;
}

bool asks_for_real_time(std::string_view name) {
  return has_suffix(name, "/real_time") || has_suffix(name, "/manual_time");
}

// A warm-up would run all of a fixed count, which may be meant to run just once.
bool has_fixed_count(std::string_view name) { return name.find("/iterations:") != name.npos; }

Plan plan_for(const Sides& sides, const Trial& of_old, const Trial& of_new, std::size_t place,
              const Settings& settings) {
  const auto either_is = [&](Program::Kind kind) {
    return sides.old_side.kind() == kind || sides.new_side.kind() == kind;
  };
  const std::string& name = of_old.readings[place].name;
  const bool is_parallel = of_old.is_parallel || of_new.is_parallel;
  const bool is_long = std::max(of_old.cost, of_new.cost) > longest_launch;
  // The CPU time that is reported leaves out waiting and, unless asked, other threads.
  const bool cpu_time_tells_all =
      !asks_for_real_time(name) &&
      (has_suffix(name, "/process_time") || !(is_parallel || of_old.waits || of_new.waits));

  Plan plan;
  plan.place = place;
  plan.clock = either_is(Program::Kind::timers)
                   ? ClockKind::real
                   : settings.clock.value_or(cpu_time_tells_all ? ClockKind::cpu : ClockKind::real);
  const bool can_share_a_cpu = plan.clock == ClockKind::cpu && !is_parallel;
  const bool turns_are_slow = is_long || sides.new_side.names().size() > most_names_for_turns;
  if (settings.one_at_a_time) {
    plan.method = Method::one_at_a_time;
  } else if (!either_is(Program::Kind::unmodified) && !(turns_are_slow && can_share_a_cpu)) {
    plan.method = Method::short_turns;
  } else {
    plan.method = can_share_a_cpu ? Method::side_by_side : Method::one_at_a_time;
  }
  plan.on_one_cpu = !is_parallel && (can_share_a_cpu || plan.method == Method::short_turns);

  plan.run.name = name;
  plan.run.min_time = min_time_for(sides, settings);
  plan.time_in_turns = plan.run.min_time / 3;
  plan.run.warm_up = plan.method != Method::short_turns && !is_long && !has_fixed_count(name);
  // Threads need a longer turn, or their start would be most of it.
  if (plan.method == Method::short_turns && !is_parallel && !settings.min_time)
    plan.run.min_time = shortest_turn;
  return plan;
}

double time_in(const Reading& reading, ClockKind clock, const std::string& side) {
  const double time = (clock == ClockKind::cpu ? reading.cpu_time : reading.real_time).count();
  if (!(time > 0 && std::isfinite(time))) throw Skipped{side + " measured no time"};
  return time;
}

// An error that OLD has too may be an old release's way to skip, and is not NEW's doing.
std::array<double, 2> times_in(const Reading& of_old, const Reading& of_new, ClockKind clock) {
  if (of_new.is_error && !of_old.skipped)
    throw SideFailed("NEW reported an error: " + of_new.skipped.value_or(""));
  if (of_new.skipped)
    throw Skipped{(of_new.skipped == of_old.skipped ? "" : "NEW: ") + *of_new.skipped};
  if (of_old.skipped) throw Skipped{"OLD: " + *of_old.skipped};
  return {time_in(of_old, clock, "OLD"), time_in(of_new, clock, "NEW")};
}

// One launch of each side. Index 0 is the old one.
class LaunchPair {
 public:
  LaunchPair(const Sides& sides, const Plan& plan, LayoutPair layouts, Context& context)
      : programs_{&sides.old_side, &sides.new_side},
        plan_(plan),
        options_{plan.run, plan.run},
        order_{0, 1} {
    if (context.toss_coin()) std::swap(order_[0], order_[1]);
    options_[0].layout = layouts.of_old;
    options_[1].layout = layouts.of_new;
    const std::optional<int> cpu = plan.on_one_cpu ? platform::current_cpu() : std::nullopt;
    for (const std::size_t side : order_) {
      options_[side].cpu = cpu;
      options_[side].padding = context.random() % 4096;
      if (context.report.layouts == 0)
        options_[side].layout = context.random() % programs_[side]->layouts();
    }
  }

  Sample measure() { return plan_.method == Method::short_turns ? take_turns() : run_whole(); }

 private:
  void start(std::size_t side) {
    runs_[side].emplace(*programs_[side], options_[side], plan_.method == Method::short_turns);
  }

  const Reading& reading_in(const std::vector<Reading>& readings, std::size_t side) const {
    if (plan_.place >= readings.size()) runs_[side]->launch().fail("reported no result");
    return readings[plan_.place];
  }

  Sample run_whole() {
    std::array<Reading, 2> readings;
    for (const std::size_t side : order_) {
      if (plan_.method == Method::side_by_side) start(side);
    }
    for (const std::size_t side : order_) {
      if (!runs_[side]) start(side);
      readings[side] = reading_in(runs_[side]->finish(), side);
    }
    const std::array<double, 2> times = times_in(readings[0], readings[1], plan_.clock);
    return {times[0], times[1], std::log(times[1] / times[0])};
  }

  // The sides alternate strictly, so that every turn finds the caches as the other side left them.
  Sample take_turns() {
    for (const std::size_t side : order_) start(side);
    for (const std::size_t side : order_) runs_[side]->wait_until_ready();
    for (const std::size_t side : order_) runs_[side]->take_turn();

    timing::RankTracker<> log_ratios;
    // A slow call cuts its turn short, so the means weigh turns by their iterations.
    std::array<double, 2> sums{};
    std::array<double, 2> iterations{};
    for (Seconds measured{0}; measured < 2 * plan_.time_in_turns;) {
      std::array<Reading, 2> readings;
      for (const std::size_t side : order_)
        readings[side] = reading_in(runs_[side]->take_turn(), side);
      const std::array<double, 2> times = times_in(readings[0], readings[1], plan_.clock);
      for (const std::size_t side : order_) {
        const Reading& reading = readings[side];
        const double weight = std::max(reading.iterations, 1.0);
        sums[side] += weight * times[side];
        iterations[side] += weight;
        measured += std::max(reading.cpu_time * reading.iterations, plan_.run.min_time);
      }
      log_ratios.add(std::log(times[1] / times[0]));
    }
    for (const std::size_t side : order_) runs_[side]->finish();
    return {sums[0] / iterations[0], sums[1] / iterations[1], log_ratios.quantile(0.5)};
  }

  std::array<const Program*, 2> programs_;
  const Plan& plan_;
  std::array<RunOptions, 2> options_;
  std::array<std::size_t, 2> order_;
  std::array<std::optional<BenchmarkRun>, 2> runs_;
};

Trial run_one_trial(const Program& program, const RunOptions& options) {
  BenchmarkRun run(program, options, false);
  Trial trial{run.finish()};
  const platform::ChildEnding& ending = run.ending();
  const platform::ChildEnding& idle = program.idle_launch();
  trial.cost = std::max(ending.cpu_time - idle.cpu_time, options.min_time);
  trial.is_parallel = ending.cpu_time_of_others - idle.cpu_time_of_others > trial.cost / 10;
  for (const Reading& reading : trial.readings) {
    trial.is_parallel |= reading.threads > 1;
    // Real time alone would not tell a benchmark that waits from a busy machine.
    trial.waits |= reading.real_time > 1.02 * reading.cpu_time && ending.waits > idle.waits;
  }
  return trial;
}

}  // namespace

Seconds min_time_for(const Sides& sides, const Settings& settings) {
  const Seconds start_up =
      std::min(sides.old_side.idle_launch().cpu_time, sides.new_side.idle_launch().cpu_time);
  return settings.min_time.value_or(std::clamp(start_up / 2, shortest_launch, longest_launch));
}

// What rules CPU time out must show in three launches running: one may wait for the disk by chance.
Trial run_trial(const Program& program, const std::string& name, Seconds min_time) {
  RunOptions options{name, min_time, !has_fixed_count(name)};
  options.count_waits = true;
  Trial trial = run_one_trial(program, options);
  for (int again = 0; again < 2 && (trial.waits || trial.is_parallel); ++again) {
    if (asks_for_real_time(name) && !trial.is_parallel) break;
    const Trial another = run_one_trial(program, options);
    trial.waits &= another.waits;
    trial.is_parallel &= another.is_parallel;
  }
  return trial;
}

Case make_case(const Sides& sides, const Trial& of_old, const Trial& of_new, std::size_t place,
               Context& context) {
  const Plan plan = plan_for(sides, of_old, of_new, place, context.settings);
  times_in(of_old.readings[place], of_new.readings[place], plan.clock);
  // 1.7 divides the time by the number of threads, and 1.9.5 does not.
  if (of_new.readings[place].threads > 1 &&
      of_old.readings[place].library_version != of_new.readings[place].library_version)
    throw Skipped{"the sides' releases of Google Benchmark may count threads' time differently"};
  return {plan.run.name, plan.clock, plan.method, [sides, plan, &context](LayoutPair layouts) {
            return LaunchPair(sides, plan, layouts, context).measure();
          }};
}

}  // namespace comparing
RECFN_NAMESPACE_END
