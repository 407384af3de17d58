// The Timer's methods and hooks, on simulated clocks.
#include <algorithm>
#include <array>
#include <memory>
#include <thread>

#include "timer/support.hpp"

namespace timer_test {
namespace {

using Method = std::function<Measurement(const Timer&)>;

std::vector<Method> all_methods() {
  return {[](const Timer& timer) { return timer.timeit(100); },
          [](const Timer& timer) { return timer.blocked_autorange({10ms}); },
          [](const Timer& timer) { return timer.adaptive_autorange(); },
          [](const Timer& timer) { return timer.measure(); }};
}

Timer noisy(FakeClock& clock, Random& random, double call_ns, double deviation) {
  return clock.timer_of_blocks([&random, call_ns, deviation](double calls) {
    return calls * call_ns * std::exp(deviation * random.bell());
  });
}

int forty_two() { return 42; }

TEST(Timer, TakesAnyCallableAndFitsInAVector) {
  int calls = 0;
  std::vector<Timer> timers;
  timers.emplace_back(forty_two);
  timers.emplace_back([&calls]() -> int& { return ++calls; });
  timers.emplace_back([&calls, step = std::make_unique<int>(1)]() mutable { calls += *step; });
  timers.emplace_back(std::function<std::string()>([&calls] { return std::to_string(++calls); }));
  timers.push_back(timers.back());
  timers.back().label("copy");
  for (const Timer& timer : timers) EXPECT_EQ(timer.timeit(10).number_per_run(), 10);
  EXPECT_EQ(calls, 4 * 12);
  EXPECT_EQ(timers[3].task().label, "");
}

TEST(Timer, SaysWhyItStopped) {
  FakeClock clock;
  Random random(1);
  EXPECT_EQ(clock.timer(50).timeit(5).stop_reason(), StopReason::completed);
  EXPECT_EQ(clock.timer(50).blocked_autorange().stop_reason(), StopReason::completed);
  EXPECT_EQ(clock.timer(50).adaptive_autorange().stop_reason(), StopReason::converged);
  EXPECT_EQ(clock.timer(50).measure().stop_reason(), StopReason::converged);
  EXPECT_EQ(noisy(clock, random, 1e6, 0.5).adaptive_autorange().stop_reason(),
            StopReason::time_limit);
}

TEST(Timer, ASixSecondCallOvershootsByOneBlockAndSaysSo) {
  for (const Method& method : {all_methods()[2], all_methods()[3]}) {
    FakeClock clock;
    const Measurement measurement = method(clock.timer(6e9));
    EXPECT_EQ(measurement.size(), 2U);
    EXPECT_EQ(clock.calls, 3);
    EXPECT_EQ(measurement.stop_reason(), StopReason::time_limit);
    EXPECT_TRUE(contains(to_string(measurement), "Time ran out"));
  }
}

TEST(Timer, AFrozenClockEndsTheRunAndSaysWhy) {
  const auto frozen = [] { return 7ns; };
  for (const Method& method : all_methods()) {
    for (Timer timer : {Timer([] {}), Timer([] { std::this_thread::sleep_for(20us); })}) {
      const Measurement measurement = method(timer.clock(frozen));
      EXPECT_EQ(measurement.stop_reason(), StopReason::unmeasurable);
      EXPECT_TRUE(contains(to_string(measurement), "WARNING: The clock did not see the calls."));
    }
  }
}

TEST(Timer, AClockThatFreezesOrRunsBackLaterEndsTheRun) {
  for (const double later_ns : {0.0, -1e3}) {
    FakeClock clock;
    const Measurement measurement =
        clock.timer_of_blocks([&](double) { return clock.calls < 10 ? 1e6 : later_ns; })
            .blocked_autorange();
    EXPECT_EQ(measurement.stop_reason(), StopReason::unmeasurable);
    EXPECT_LE(measurement.size(), 1010U);
  }
}

TEST(Timer, ALoopThatWasOptimisedAwayDoesNotOverflowTheCount) {
  const Timer nothing = Timer::from_block([](std::int64_t calls) { ASSERT_GE(calls, 0); });
  FakeClock clock;
  clock.read_ns = 20;
  for (const Method& method : {all_methods()[1], all_methods()[2], all_methods()[3]}) {
    EXPECT_EQ(method(Timer(nothing).clock(clock.reader()).warmup(1s)).stop_reason(),
              StopReason::unmeasurable);
  }
}

TEST(Timer, AnEmptyStatementReturnsAndIsPointedOut) {
  EXPECT_LE(Timer([] {}).adaptive_autorange({0.1, 1ms, 20ms}).number_per_run(), 1'000'000'000);
  FakeClock clock;
  EXPECT_TRUE(contains(to_string(clock.timer(0.4).adaptive_autorange()), "optimised away"));
}

TEST(Timer, ASlowFirstCallFixesTheBlockSizeUnlessWarmedUp) {
  const auto block_size = [](const Method& method) {
    FakeClock clock;
    return method(clock.timer_of_blocks(
                      [&](double calls) { return clock.now_ns == 0 ? 20e9 : calls * 1e3; }))
        .number_per_run();
  };
  EXPECT_EQ(block_size([](const Timer& timer) { return timer.adaptive_autorange(); }), 1);
  EXPECT_EQ(block_size([](Timer timer) { return timer.warmup().adaptive_autorange(); }), 100);
  EXPECT_EQ(block_size([](Timer timer) { return timer.warmup(1ms).adaptive_autorange(); }), 100);
  EXPECT_NEAR(block_size([](const Timer& timer) { return timer.measure(); }), 100, 1);
}

TEST(Timer, WarmsUpForTheCallsOrTheTimeAsked) {
  FakeClock clock;
  clock.timer(1000).warmup(50).timeit(10);
  EXPECT_EQ(clock.calls, 50 + 2 + 10);
  clock.timer(1000).warmup(100ms).timeit(10);
  EXPECT_NEAR(clock.now_ns, 106e6, 7e6);
}

TEST(Timer, SetupAndCallbacksAreUntimedAndDoNotUseUpTheLimit) {
  for (const Method& method : all_methods()) {
    FakeClock clock;
    std::int64_t setups = 0;
    std::vector<Seconds> seen;
    Timer timer = clock.timer(1000);
    timer.setup([&] {
      ++setups;
      clock.now_ns += 60e9;
    });
    timer.on_block([&](std::int64_t calls, Seconds time) {
      EXPECT_NEAR(time / 1us, calls, 1e-6);
      seen.push_back(time);
      clock.now_ns += 60e9;
    });
    const Measurement measurement = method(timer);
    EXPECT_EQ(seen, measurement.block_times());
    EXPECT_EQ(clock.reads, 2 * setups);
    EXPECT_NE(measurement.stop_reason(), StopReason::time_limit);
  }
}

TEST(Timer, MeasureCountsCostlyHooksTowardTheLimitOnTheRealClock) {
  Timer timer([] {});
  timer.on_block([](std::int64_t, Seconds) { std::this_thread::sleep_for(10ms); });
  const Measurement measurement = timer.measure({0.01, 1s, 35ms});
  EXPECT_EQ(measurement.stop_reason(), StopReason::time_limit);
  EXPECT_LE(measurement.size(), 4U);
}

TEST(Timer, EachCallGetsAFreshInputMadeAndDestroyedUntimed) {
  for (const Method& method : all_methods()) {
    FakeClock clock;
    std::int64_t blocks = 0;
    std::int64_t alive = 0;
    const auto destroy = [&](std::array<int, 3>* values) {
      --alive;
      clock.now_ns += 1e6;
      delete values;
    };
    Timer timer = Timer::with_input(
        [&] {
          ++alive;
          clock.now_ns += 1e6;
          return std::unique_ptr<std::array<int, 3>, decltype(destroy)>(new std::array{3, 1, 2},
                                                                        destroy);
        },
        [&](auto& values) {
          EXPECT_FALSE(std::is_sorted(values->begin(), values->end()));
          std::sort(values->begin(), values->end());
          clock.now_ns += 10'000;
        });
    const Measurement measurement = method(timer.clock(clock.reader()).setup([&] { ++blocks; }));
    EXPECT_NEAR(measurement.mean() / 1us, 10, 1e-9);
    EXPECT_EQ(clock.reads, 2 * blocks);
    EXPECT_EQ(alive, 0);
  }
}

TEST(Timer, AnInputTakenByValueIsMovedAndBoolsAreInputsToo) {
  int sum = 0;
  Timer::with_input([] { return std::make_unique<int>(2); },
                    [&](std::unique_ptr<int> value) { sum += *value; })
      .timeit(3);
  Timer::with_input([] { return true; }, [&](bool& value) { sum += std::exchange(value, false); })
      .timeit(3);
  EXPECT_EQ(sum, 5 * 2 + 5);
}

TEST(Timer, CostlyInputsKeepBlocksSmall) {
  FakeClock clock;
  Timer timer = Timer::with_input(
      [] {
        std::this_thread::sleep_for(1ms);
        return 0;
      },
      [&](int) { clock.now_ns += 2; });
  timer.clock(clock.reader());
  EXPECT_LE(timer.adaptive_autorange({0.1, 0s}).number_per_run(), 20);
  EXPECT_LE(timer.measure({0.01, 0s}).number_per_run(), 20);
}

// A statement of `call_ns` on inputs that count how many of them are alive.
struct CountedInputs {
  Timer timer(double call_ns) {
    const auto make = [this] {
      most_alive = std::max(most_alive, ++alive);
      return std::shared_ptr<void>(nullptr, [this](void*) { --alive; });
    };
    const auto call = [this, call_ns](std::shared_ptr<void>&) { clock.now_ns += call_ns; };
    return Timer::with_input(make, call).clock(clock.reader());
  }

  FakeClock clock;
  std::int64_t alive = 0;
  std::int64_t most_alive = 0;
};

TEST(Timer, NoMethodHoldsMoreInputsThanMaxInputs) {
  for (const Method& method : all_methods()) {
    for (const std::int64_t limit : {1, 7, 10, 64}) {
      CountedInputs inputs;
      const Measurement measurement = method(inputs.timer(1000).max_inputs(limit).warmup(2ms));
      EXPECT_EQ(inputs.most_alive, limit);
      EXPECT_EQ(inputs.alive, 0);
      EXPECT_NEAR(measurement.median() / 1ns, 1000, 1e-6);
    }
  }
}

TEST(Timer, ASharedBlockSizeKeepsToTheSmallerMaxInputs) {
  CountedInputs inputs;
  recfn::PairedOptions options;
  options.same_run_time = 0s;
  const recfn::PairedResult result =
      compare_paired(inputs.clock.timer(1000), inputs.timer(1000).max_inputs(15), options);
  EXPECT_EQ(result.verdict, Verdict::same);
  EXPECT_EQ(inputs.most_alive, 15);
  EXPECT_EQ(result.baseline.number_per_run(), 15);
  EXPECT_EQ(result.candidate.number_per_run(), 15);
}

TEST(Timer, AppliesAndRestoresThreadsWhateverThrows) {
  for (const Method& method : all_methods()) {
    for (const std::string thrower :
         {"", "enter", "setup", "prepare", "run", "release", "block", "leave"}) {
      SCOPED_TRACE(thrower);
      FakeClock clock;
      int pool = 8;
      int entered = 0;
      int prepared = 0;
      const auto step = [&](const char* name) {
        EXPECT_EQ(pool, 3);
        if (thrower == name) throw std::runtime_error(name);
      };
      Timer timer = Timer::from_block(
          [&](std::int64_t calls) {
            step("run");
            clock.now_ns += 1e5 * static_cast<double>(calls);
          },
          [&](std::int64_t) { ++prepared, step("prepare"); }, [&] { --prepared, step("release"); });
      timer.clock(clock.reader()).threads(3);
      timer.threads_hook([&](int threads) { return std::exchange(pool, threads); });
      timer.setup([&] { step("setup"); }).on_block([&](std::int64_t, Seconds) { step("block"); });
      timer.on_enter([&] { step("enter"), ++entered; }).on_leave([&] { --entered, step("leave"); });

      EXPECT_EQ(error_of<std::runtime_error>([&] { method(timer); }),
                thrower.empty() ? "(nothing was thrown)" : thrower);
      EXPECT_EQ(pool, 8);
      EXPECT_EQ(entered, 0);
      EXPECT_EQ(prepared, 0);
    }
  }
}

TEST(Timer, TheFirstExceptionWinsOverOneFromLeaving) {
  int pool = 8;
  Timer timer([] { throw std::runtime_error("statement"); });
  timer.on_leave([] { throw std::runtime_error("leave"); });
  timer.threads_hook([&](int threads) { return std::exchange(pool, threads); });
  EXPECT_EQ(error_of<std::runtime_error>([&] { timer.measure(); }), "statement");
  EXPECT_EQ(pool, 8);
}

TEST(Timer, MeasureReachesThePrecisionAskedAndItsIntervalHoldsTheTruth) {
  int covered = 0;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    FakeClock clock;
    Random random(seed);
    const Measurement measurement = noisy(clock, random, 1000, 0.07).measure();
    const recfn::Interval<Seconds> median = measurement.median_interval();
    ASSERT_EQ(measurement.stop_reason(), StopReason::converged);
    EXPECT_LE(median.high / median.estimate, 1.01);
    EXPECT_GE(median.low / median.estimate, 0.99);
    covered += median.low <= 1us && 1us <= median.high;
  }
  EXPECT_GE(covered, 190);
}

TEST(Timer, LooserGoalsTakeFewerBlocks) {
  FakeClock clock;
  Random random(1);
  const Timer timer = noisy(clock, random, 1e6, 0.1);
  EXPECT_LT(timer.adaptive_autorange({0.5}).size(), timer.adaptive_autorange({0.01}).size());
  EXPECT_LT(timer.measure({0.05}).size(), timer.measure({0.01}).size());
}

TEST(Timer, ReportsItsTaskAndRates) {
  FakeClock clock;
  Timer timer = clock.timer(2000);
  timer.label("parse")
      .sub_label("small")
      .description("simd")
      .env("main")
      .threads(2)
      .items(100)
      .bytes(4096);
  const Measurement measurement = timer.timeit(10);
  EXPECT_NEAR(measurement.items_per_second().value_or(0), 5e7, 1);
  EXPECT_EQ(to_string(measurement),
            "parse: small\nsimd\nenv: main\n  2.00 us\n  Rate:   50.0 M items/s\n"
            "  Rate:   2.05 GB/s\n  1 measurement, 10 runs , 2 threads");
  EXPECT_FALSE(clock.timer(1).timeit(10).bytes_per_second());
}

TEST(Timer, RefusesNonsenseByName) {
  FakeClock clock;
  Timer timer = clock.timer(1);
  EXPECT_EQ(error_of([&] { timer.adaptive_autorange({0}); }),
            "recfn: threshold must be finite and above 0, not 0");
  const std::vector<std::pair<std::string, std::function<void()>>> cases{
      {"threshold", [&] { timer.adaptive_autorange({NAN}); }},
      {"min_run_time",
       [&] {
         timer.adaptive_autorange({0.1, -1ms});
       }},
      {"max_run_time",
       [&] {
         timer.adaptive_autorange({0.1, 1ms, Seconds{HUGE_VAL}});
       }},
      {"min_run_time", [&] { timer.blocked_autorange({Seconds{NAN}}); }},
      {"precision", [&] { timer.measure({-1}); }},
      {"max_run_time",
       [&] {
         timer.measure({0.1, 0s, 0s});
       }},
      {"number", [&] { timer.timeit(0); }},
      {"number", [&] { timer.timeit(-1); }},
      {"threads", [&] { timer.threads(0); }},
      {"max_inputs", [&] { timer.max_inputs(0); }},
      {"items", [&] { timer.items(-1); }},
      {"bytes", [&] { timer.bytes(NAN); }},
      {"warmup", [&] { timer.warmup(-1); }},
      {"warmup", [&] { timer.warmup(-1s); }},
      {"run", [] { Timer::from_block(nullptr); }}};
  for (const auto& [name, action] : cases) {
    EXPECT_TRUE(contains(error_of(action), "recfn: " + name + " must"));
  }
  EXPECT_EQ(clock.calls, 0);
}

}  // namespace
}  // namespace timer_test
