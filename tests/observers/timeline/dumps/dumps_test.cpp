// When a flight recorder writes a file.
#include <recfn/errors.hpp>
#include <recfn/flight_recorder.hpp>

#include <csignal>
#include <filesystem>
#include <future>
#include <sstream>
#include <thread>
#include <vector>

#include "observers/timeline/trace_checks.hpp"

namespace {

using namespace std::chrono_literals;
using namespace trace_checks;
using recfn::FlightRecorder;
using recfn::FlightRecorderOptions;
using Reasons = std::vector<std::string>;

class Dumps : public testing::Test {
 protected:
  Dumps() {
    std::filesystem::create_directories(folder);
    options.dump_path = folder + "/%n.json";
    options.min_dump_interval = 0s;
    options.on_dump = [this](const recfn::Dump& dump) {
      EXPECT_FALSE(dump.error);
      paths.push_back(dump.path);
      reasons.push_back(dump.reason);
      writer = std::this_thread::get_id();
    };
  }
  ~Dumps() override { std::filesystem::remove_all(folder); }

  bool holds(std::size_t dump, const std::string& text) const {
    std::ostringstream file;
    file << std::ifstream(paths.at(dump)).rdbuf();
    return file.str().find(text) != std::string::npos;
  }

  static void run_for(std::string_view name, nanoseconds time) {
    RECFN_DYNAMIC_SCOPE(name);
    pass(time);
  }

  const std::string folder = testing::TempDir() + "recfn-dumps-" + std::to_string(::getpid());
  FlightRecorderOptions options = on_fake_clock<FlightRecorderOptions>();
  std::vector<std::string> paths;
  Reasons reasons;
  std::thread::id writer;
};

// Time stands still for the recorder's thread, which therefore never finds a scope stuck.
class EndedScopeDumps : public Dumps {
 protected:
  EndedScopeDumps() {
    static std::atomic<std::thread::id> test_thread;
    test_thread = std::this_thread::get_id();
    options.clock = [] { return std::this_thread::get_id() == test_thread ? fake_clock() : 0ns; };
  }
};

TEST_F(Dumps, ACallWritesNumberedFilesOnAnotherThread) {
  options.dump_path = folder + "/100%%-%p-%n.json";
  FlightRecorder recorder(options);
  { RECFN_SCOPE("before"); }
  EXPECT_TRUE(recorder.dump());
  { RECFN_SCOPE("between"); }
  EXPECT_TRUE(recorder.dump("health check failed"));
  recorder.flush();

  EXPECT_EQ(reasons, (Reasons{"requested", "health check failed"}));
  EXPECT_EQ(paths.at(1), folder + "/100%-" + std::to_string(::getpid()) + "-2.json");
  EXPECT_NE(writer, std::this_thread::get_id());
  EXPECT_TRUE(holds(0, "before"));
  EXPECT_FALSE(holds(0, "between"));
  EXPECT_TRUE(holds(1, "between") && holds(1, "health check failed"));
  EXPECT_EQ(recorder.dump_counts().written, 2U);
}

TEST_F(Dumps, TheDestructorFinishesWhatWasAskedFor) {
  EXPECT_TRUE(FlightRecorder(options).dump());
  EXPECT_EQ(reasons.size(), 1U);
}

TEST_F(Dumps, StopFinishesWhatWasAskedForAndTakesNoMore) {
  FlightRecorder recorder(options);
  EXPECT_TRUE(recorder.dump());
  recorder.stop();
  EXPECT_EQ(reasons.size(), 1U);
  EXPECT_FALSE(recorder);
  EXPECT_FALSE(recorder.dump());
  recorder.stop();
}

TEST_F(Dumps, AreLimitedInRateAndNumber) {
  options.min_dump_interval = 10s;
  options.max_dumps = 2;
  FlightRecorder recorder(options);
  EXPECT_TRUE(recorder.dump("first"));
  pass(10s - 1ns);
  EXPECT_FALSE(recorder.dump("too soon"));
  pass(1ns);
  EXPECT_TRUE(recorder.dump("second"));
  pass(1h);
  EXPECT_FALSE(recorder.dump("too many"));
  recorder.flush();
  EXPECT_EQ(reasons, (Reasons{"first", "second"}));
  EXPECT_EQ(recorder.dump_counts().suppressed, 2U);
}

TEST_F(Dumps, ThreadsThatAskAtOnceShareTheLimit) {
  options.max_dumps = 25;
  FlightRecorder recorder(options);
  const auto ask = [&] {
    for (int i = 0; i < 30; ++i) {
      run_request();
      recorder.dump();
      recorder.flush();
    }
  };
  std::thread other(ask);
  ask();
  other.join();
  EXPECT_EQ(paths.size(), 25U);
  EXPECT_EQ(recorder.dump_counts().suppressed, 35U);
}

TEST_F(EndedScopeDumps, OnlyANamedScopePastItsLimitAsksForOne) {
  options.slow_scopes = {{"query*", 1min}, {"query users", 20ms}, {"plain", 5ms}};
  FlightRecorder recorder(options);
  run_for("unwatched", 1h);
  run_for("query orders", 1min);
  run_for("query users", 20ms);
  run_for("query users", 25500us);
  run_for("query orders", 2min);
  {
    RECFN_SCOPE("plain");
    pass(6ms);
  }
  {
    const recfn::AsyncRecordFunction query = RECFN_BEGIN_ASYNC("query later");
    pass(61s);
  }
  recorder.flush();
  EXPECT_EQ(reasons, (Reasons{"slow scope: query users took 25.5 ms (limit 20 ms)",
                              "slow scope: query orders took 120 s (limit 60 s)",
                              "slow scope: plain took 6 ms (limit 5 ms)",
                              "slow scope: query later took 61 s (limit 60 s)"}));
}

TEST_F(EndedScopeDumps, ASlowScopeIsInItsDumpEvenIfTheRingWrapsBeforeTheWriterGetsToIt) {
  std::promise<void> wrapped;
  options.slow_scopes = {{"request", 1ms}};
  options.on_dump = [this, go = wrapped.get_future().share()](const recfn::Dump& dump) {
    paths.push_back(dump.path);
    go.wait();
  };
  FlightRecorder recorder(options);
  recorder.dump("keeps the writer busy");
  {
    RECFN_SCOPE("request");
    run_for("culprit", 2ms);
  }
  run_scopes(100'000);
  wrapped.set_value();
  recorder.flush();
  EXPECT_TRUE(holds(1, "\"culprit\""));
}

TEST_F(Dumps, AStuckScopeIsReportedOnceWithItsInputs) {
  options.slow_scopes = {{"*request", 1s}};
  options.record_inputs = true;
  FlightRecorder recorder(options);
  RECFN_SCOPE("request", "path", "/checkout");
  run_scopes(100'000);
  recorder.flush();
  EXPECT_TRUE(reasons.empty());
  pass(3s);
  recorder.flush();
  recorder.flush();
  EXPECT_EQ(reasons, Reasons{"stuck scope: request open for 3 s (limit 1 s)"});
  EXPECT_TRUE(holds(0, "/checkout") && holds(0, "\"unfinished\":true"));

  const recfn::AsyncRecordFunction pending = RECFN_BEGIN_ASYNC("async request");
  pass(2s);
  recorder.flush();
  EXPECT_EQ(reasons.back(), "stuck scope: async request open for 2 s (limit 1 s)");
  recorder = FlightRecorder();
}

TEST_F(Dumps, AStuckScopeThatCameTooSoonAsksAgain) {
  options.slow_scopes = {{"lock", 1s}};
  options.min_dump_interval = 10s;
  FlightRecorder recorder(options);
  recorder.dump();
  RECFN_SCOPE("lock");
  pass(2s);
  recorder.flush();
  EXPECT_EQ(reasons.size(), 1U);
  pass(8s);
  recorder.flush();
  EXPECT_EQ(reasons.size(), 2U);
}

TEST_F(Dumps, AThreadThatIsBlockedOnTheRealClockIsFoundUnasked) {
  std::promise<std::string> dumped;
  options.clock = nullptr;
  options.slow_scopes = {{"deadlock", 1ms}};
  options.max_dumps = 1;
  options.on_dump = [&](const recfn::Dump& dump) { dumped.set_value(dump.reason); };
  const FlightRecorder recorder(options);
  RECFN_SCOPE("deadlock");
  EXPECT_EQ(dumped.get_future().get().rfind("stuck scope: deadlock", 0), 0U);
}

#ifndef _WIN32
TEST_F(Dumps, ASignalAsksEveryRecorderAndLeavesTheEarlierHandlerInPlace) {
  static volatile std::sig_atomic_t heard;
  heard = 0;
  void (*const earlier)(int) = [](int) { heard = heard + 1; };
  const auto original = std::signal(SIGUSR2, earlier);
  options.dump_signal = SIGUSR2;
  {
    FlightRecorder recorder(options);
    options.on_dump = nullptr;
    options.dump_path = folder + "/other.pftrace";
    FlightRecorder other(options);
    std::raise(SIGUSR2);
    recorder.flush();
    other.flush();
    EXPECT_EQ(reasons, Reasons{"signal SIGUSR2"});
    EXPECT_TRUE(std::filesystem::exists(options.dump_path));
  }
  EXPECT_EQ(heard, 1);
  EXPECT_EQ(std::signal(SIGUSR2, original), earlier);
}

TEST_F(Dumps, AForkedChildNeverReplacesItsParentsFile) {
  if (sanitized) GTEST_SKIP() << "sanitizers allow no new thread after a fork with threads";
  options.dump_signal = SIGUSR1;
  FlightRecorder recorder(options);
  const pid_t child = ::fork();
  if (child == 0) {
    std::raise(SIGUSR1);  // Before any scope has started the child's thread.
    recorder = FlightRecorder();
    EXPECT_EQ(paths, Reasons{folder + "/1." + std::to_string(::getpid()) + ".json"});
  }
  EXPECT_TRUE(finish_child(child));
}
#endif

TEST_F(Dumps, AFailureIsCountedAndReported) {
  std::string message;
  recfn::set_error_handler([&](std::string_view text) { message = text; });
  options.dump_path = folder + "/missing/dump.json";
  options.on_dump = nullptr;
  FlightRecorder recorder(options);
  recorder.dump();
  recorder.flush();
  recfn::set_error_handler(nullptr);
  EXPECT_EQ(recorder.dump_counts().failed, 1U);
  EXPECT_NE(message.find(options.dump_path), std::string::npos);
}

TEST_F(Dumps, ARelativePathOutlivesAChangeOfFolder) {
  const std::filesystem::path home = std::filesystem::current_path();
  std::filesystem::current_path(folder);
  options.dump_path = "here.json";
  FlightRecorder recorder(options);
  std::filesystem::current_path(home);
  recorder.dump();
  recorder.flush();
  EXPECT_TRUE(std::filesystem::exists(folder + "/here.json"));
}

#ifndef _WIN32
TEST_F(Dumps, AForkedChildHasItsOwnEventsFilesAndLimits) {
  if (sanitized) GTEST_SKIP() << "sanitizers allow no new thread after a fork with threads";
  std::promise<void> child_dumped;
  const pid_t parent = ::getpid();
  options.dump_path = folder + "/%p-%n.json";
  options.dump_signal = SIGUSR1;
  options.max_dumps = 1;
  options.on_dump = [&](const recfn::Dump& dump) {
    paths.push_back(dump.path);
    if (::getpid() != parent) child_dumped.set_value();
  };
  FlightRecorder recorder(options);
  { RECFN_SCOPE("in parent"); }
  recorder.dump();
  recorder.flush();

  const pid_t child = ::fork();
  if (child == 0) {
    { RECFN_SCOPE("in child"); }
    std::raise(SIGUSR1);
    child_dumped.get_future().wait();
    EXPECT_EQ(paths.at(1), folder + "/" + std::to_string(::getpid()) + "-1.json");
    EXPECT_TRUE(holds(1, "in child"));
    EXPECT_FALSE(holds(1, "in parent"));
    recorder = FlightRecorder();
  }
  EXPECT_TRUE(finish_child(child));
}
#endif

}  // namespace
