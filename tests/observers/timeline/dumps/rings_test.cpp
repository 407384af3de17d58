// What a flight recorder keeps.
#include <recfn/flight_recorder.hpp>
#include <recfn/observer.hpp>

#include <csignal>
#include <future>
#include <thread>
#include <vector>

#include "observers/timeline/trace_checks.hpp"

namespace {

using namespace std::chrono_literals;
using namespace trace_checks;
using recfn::FlightRecorder;
using recfn::FlightRecorderOptions;

FlightRecorderOptions with_ring(std::size_t bytes) {
  FlightRecorderOptions options;
  options.memory_per_thread = bytes;
  options.record_inputs = true;
  return options;
}

TEST(FlightRecorder, ARingThatWrappedAHundredTimesHoldsTheLatestEventsAndTheOpenScopes) {
  FlightRecorderOptions options = with_ring(32 << 10);
  options.clock = &fake_clock;
  const FlightRecorder recorder(options);
  RECFN_DYNAMIC_SCOPE(std::string("session"), "user", "ada");
  constexpr std::int64_t count = 50'000;
  for (std::int64_t i = 0; i < count; ++i) {
    RECFN_SCOPE("numbered", "i", i, "padding", std::string(static_cast<std::size_t>(i % 90), 'x'));
    run_scopes(1);
    pass(1us);
  }
  const Trace trace = recorder.snapshot();

  ASSERT_TRUE(is_sound(trace));
  EXPECT_EQ(trace.dropped(), 0U);
  const auto& scopes = trace.threads.at(0).scopes;
  EXPECT_EQ(trace.sites[scopes.at(0).site].name, "session");
  EXPECT_EQ(scopes[0].duration, count * 1us);
  EXPECT_EQ(std::get<std::string>(trace.arguments.at(scopes[0].arguments).inputs.at(0).value),
            "ada");
  std::int64_t next = count - static_cast<std::int64_t>(count_named(trace, "numbered"));
  EXPECT_LT(next, count - 150);
  EXPECT_GT(next, count - 500);
  for (const Trace::Scope& scope : scopes) {
    if (trace.sites[scope.site].name != "numbered") continue;
    ASSERT_EQ(scope.begin, next * 1us);
    ASSERT_EQ(std::get<std::int64_t>(trace.arguments[scope.arguments].inputs[0].value), next++);
    ASSERT_EQ(scope.parent, 0U);
  }
}

TEST(FlightRecorder, ATraceStartsWithItsOldestEvent) {
  const FlightRecorder recorder(on_fake_clock<FlightRecorderOptions>());
  pass(1000h);
  const nanoseconds first = fake_clock();
  run_scopes(1);
  pass(5ns);
  const Trace trace = recorder.snapshot();
  EXPECT_EQ(trace.origin, first);
  EXPECT_EQ(trace.duration, 5ns);
}

TEST(FlightRecorder, SnapshotsAreWholeWhileThreadsWriteAndComeAndGo) {
  const FlightRecorder recorder(with_ring(16 << 10));
  std::atomic<bool> done{false};
  std::thread steady([&] {
    while (!done) run_request();
  });
  std::thread churn([&] {
    while (!done) std::thread(run_request).join();
  });
  for (int full = 0; full < (sanitized ? 50 : 500) && !HasFailure();) {
    const Trace trace = recorder.snapshot();
    EXPECT_TRUE(has_whole_requests(trace));
    full += trace.size() > 200;
  }
  done = true;
  steady.join();
  churn.join();
}

TEST(FlightRecorder, AnAsyncScopeThatEndsDuringASnapshotIsThereOnce) {
  const FlightRecorder recorder(with_ring(16 << 10));
  std::atomic<bool> done{false};
  std::thread worker([&] {
    recfn::AsyncRecordFunction open[4];
    for (int i = 0; !done; ++i) open[i % 4] = RECFN_BEGIN_ASYNC("fetch", "i", i);
  });
  for (int full = 0; full < 100 && !HasFailure();) {
    const Trace trace = recorder.snapshot();
    std::vector<std::int64_t> numbers;
    for (const Trace::AsyncScope& scope : trace.async_scopes) {
      numbers.push_back(std::get<std::int64_t>(trace.arguments[scope.arguments].inputs[0].value));
    }
    std::sort(numbers.begin(), numbers.end());
    EXPECT_TRUE(std::adjacent_find(numbers.begin(), numbers.end()) == numbers.end());
    full += numbers.size() > 50;
  }
  done = true;
  worker.join();
}

#ifdef __linux__
TEST(FlightRecorder, MemoryStaysFlatOverScopesAndThreads) {
  if (sanitized) GTEST_SKIP() << "a sanitizer's own memory grows";
  FlightRecorderOptions options = with_ring(64 << 10);
  options.dump_on_crash = true;
  const FlightRecorder recorder(options);
  const auto load = [](int threads) {
    for (int i = 0; i < threads; ++i) {
      std::thread(run_request).join();
      for (int request = 0; request < 20; ++request) run_request();
    }
  };
  load(300);
  const std::size_t before = resident_bytes();
  load(3000);
  EXPECT_LT(resident_bytes(), before + (512 << 10));
  EXPECT_TRUE(has_whole_requests(recorder.snapshot()));
}
#endif

TEST(FlightRecorder, AThreadBeyondTheLimitShowsItsOpenScopesAndCountsTheRest) {
  FlightRecorderOptions options = with_ring(16 << 10);
  options.memory_limit = 16 << 10;
  const FlightRecorder recorder(options);
  run_scopes(1);
  const Trace trace = std::async(std::launch::async, [&] {
                        RECFN_SCOPE("open");
                        run_scopes(5);
                        return recorder.snapshot();
                      }).get();
  EXPECT_EQ(outline(trace), "tick | open*");
  EXPECT_EQ(trace.dropped(), 5U);
}

TEST(FlightRecorder, RefusesBadOptionsByName) {
  const auto expect_refused = [](const char* word, void (*spoil)(FlightRecorderOptions&)) {
    FlightRecorderOptions options;
    spoil(options);
    std::error_code error;
    EXPECT_FALSE(FlightRecorder(options, error));
    EXPECT_EQ(error, std::errc::invalid_argument);
    try {
      const FlightRecorder recorder(options);
      ADD_FAILURE() << word << " was accepted";
    } catch (const std::invalid_argument& refusal) {
      EXPECT_NE(std::string(refusal.what()).find(word), std::string::npos) << refusal.what();
    }
    EXPECT_FALSE(recfn::is_active());
  };
  expect_refused("memory_per_thread", [](auto& options) { options.memory_per_thread = 100; });
  expect_refused("memory_limit", [](auto& options) { options.memory_limit = 8192; });
  expect_refused(".pftrace", [](auto& options) { options.dump_path = "dump.txt"; });
  expect_refused(".pftrace", [](auto& options) { options.dump_path = ""; });
  expect_refused("%q", [](auto& options) { options.dump_path = "%q.json"; });
  expect_refused("query", [](auto& options) { options.slow_scopes = {{"query", 0s}}; });
#ifndef _WIN32
  expect_refused("dump_signal", [](auto& options) { options.dump_signal = SIGKILL; });
  expect_refused("dump_signal", [](auto& options) { options.dump_signal = SIGSEGV; });
  expect_refused("dump_signal", [](auto& options) { options.dump_signal = 1000; });
#endif
  expect_refused("min_dump_interval", [](auto& options) { options.min_dump_interval = -1s; });
  expect_refused("1.5", [](auto& options) { options.sampling = 1.5; });
}

}  // namespace
