// A profiler among threads, other profilers, forks and exits, and at the end of its memory.
#include <recfn/export.hpp>
#include <recfn/observer.hpp>
#include <recfn/profiler.hpp>

#include <filesystem>
#include <future>
#include <sstream>
#include <thread>
#include <vector>

#include "observers/timeline/trace_checks.hpp"

namespace {

using namespace trace_checks;
using recfn::Profiler;
using recfn::ProfilerOptions;

ProfilerOptions limited_to(std::size_t bytes) {
  ProfilerOptions options;
  options.memory_limit = bytes;
  return options;
}

std::string as_json(const Trace& trace) {
  const std::string path = testing::TempDir() + "recfn-" + std::to_string(::getpid()) + ".json";
  recfn::save(trace, path);
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  std::filesystem::remove(path);
  return text.str();
}

TEST(Profiler, SeesThreadsThatBeganBeforeOrDuringItFinishedOrAreBlocked) {
  std::promise<void> began;
  std::promise<void> recording;
  std::promise<void> blocked;
  std::promise<void> stopped;
  std::thread early([&] {
    recfn::set_thread_name("early");
    run_scopes(5);
    began.set_value();
    recording.get_future().wait();
    run_scopes(1);
    RECFN_SCOPE("blocked");
    run_scopes(1);
    blocked.set_value();
    stopped.get_future().wait();
  });
  began.get_future().wait();
  Profiler profiler;
  recording.set_value();
  std::thread([] {
    recfn::set_thread_name("finished");
    run_scopes(3);
  }).join();
  blocked.get_future().wait();
  const Trace trace = profiler.stop();
  stopped.set_value();
  early.join();
  EXPECT_EQ(outline(trace, "early"), "tick blocked*(tick)");
  EXPECT_EQ(outline(trace, "finished"), "tick tick tick");
}

TEST(Profiler, NestedAndOverlappingProfilersEachGetTheirEvents) {
  Profiler first;
  { RECFN_SCOPE("a"); }
  Profiler second;
  recfn::RecordFunction across = RECFN_BEGIN("across");
  Profiler nested;
  { RECFN_SCOPE("b"); }
  EXPECT_EQ(outline(nested.stop()), "b");
  EXPECT_EQ(outline(std::async(std::launch::async, [&] { return first.stop(); }).get()),
            "a across*(b)");
  { RECFN_SCOPE("c"); }
  across.end();
  EXPECT_EQ(outline(second.stop()), "across(b c)");
}

TEST(Profiler, StartsSnapshotsStopsAndSavesUnderLoad) {
  std::atomic<bool> done{false};
  std::atomic<int> requests{0};
  const auto work = [&] {
    for (; !done; ++requests) {
      run_request();
      std::this_thread::yield();
    }
  };
  std::thread workers[] = {std::thread(work), std::thread(work)};
  for (int round = 0; round < 20; ++round) {
    Profiler profiler;
    for (const int seen = requests; requests < seen + 20;) std::this_thread::yield();
    EXPECT_TRUE(has_whole_requests(profiler.snapshot()));
    const Trace trace = profiler.stop();
    EXPECT_TRUE(has_whole_requests(trace));
    EXPECT_NE(as_json(trace).find("\"leaf\""), std::string::npos);
  }
  done = true;
  for (std::thread& worker : workers) worker.join();
}

TEST(Profiler, ShortThreadsCostOnlyTheirRecords) {
  const std::size_t threads = sanitized ? 500 : 20'000;
  Profiler profiler(limited_to(threads * 256));
  for (std::size_t i = 0; i < threads; ++i) std::thread(run_scopes, 2).join();
  const Trace trace = profiler.stop();
  EXPECT_EQ(trace.dropped(), 0U);
  ASSERT_EQ(trace.threads.size(), threads);
  for (const Trace::Thread& thread : trace.threads) ASSERT_EQ(thread.scopes.size(), 2U);
}

TEST(Profiler, AGuardThatAThreadLeavesOpenStaysWithThatThread) {
  Profiler profiler;
  std::vector<recfn::RecordFunction> left;
  left.reserve(2);
  std::thread([&] {
    left.push_back(RECFN_BEGIN("left"));
    left.push_back(RECFN_DYNAMIC_BEGIN("behind"));
  }).join();
  std::thread(run_scopes, 1).join();
  EXPECT_EQ(outline(profiler.stop()), "left*(behind*) | tick");
}

TEST(Profiler, StaysUnderItsLimitAndAccountsForEveryScope) {
  const std::size_t emitted = sanitized ? 200'000 : 100'000'000;
  const std::size_t limit = 1 << 20;
  // On a real clock, how many scopes fit would depend on the machine's speed.
  auto options = on_fake_clock<ProfilerOptions>();
  options.memory_limit = limit;
  Profiler profiler(options);
  const std::size_t before = resident_bytes();
  {
    RECFN_SCOPE("main");
    RECFN_DYNAMIC_SCOPE("phase");
    run_scopes(emitted - 2);
    RECFN_INSTANT("late");
  }
  if (!sanitized) {
    EXPECT_LT(resident_bytes(), before + 2 * limit);
  }
  const Trace trace = profiler.stop();

  EXPECT_EQ(trace.size() + trace.dropped(), emitted);
  EXPECT_NEAR(static_cast<double>(trace.size()), limit / 8.0, limit / 800.0);
  EXPECT_EQ(trace.lost.events, 1U);
  EXPECT_EQ(outline(trace).substr(0, 20), "main(phase(tick tick");
  const std::string dropped = std::to_string(trace.dropped());
  EXPECT_NE(as_json(trace).find("\"dropped\":" + dropped), std::string::npos);
  EXPECT_NE(recfn::to_table(recfn::summarize(trace)).find(dropped + " scopes dropped"),
            std::string::npos);
}

TEST(Profiler, AFullLogGivesNoThreadAnothersScopes) {
  Profiler profiler(limited_to(4096));
  for (int i = 0; i < 5; ++i) {
    std::thread([i] {
      const std::string name = std::to_string(i);
      recfn::set_thread_name(name);
      for (int scope = 0; scope < 40; ++scope) {
        RECFN_DYNAMIC_SCOPE(name);
      }
    }).join();
  }
  const Trace trace = profiler.stop();
  EXPECT_GT(trace.size(), 40U);
  EXPECT_GT(trace.dropped(), 80U);
  EXPECT_EQ(trace.size() + trace.dropped(), 200U);
  for (const Trace::Thread& thread : trace.threads) {
    for (const Trace::Scope& scope : thread.scopes) {
      ASSERT_EQ(trace.sites[scope.site].name, thread.name);
    }
  }
}

TEST(Profiler, OpenAsyncScopesCountAgainstTheLimit) {
  Profiler profiler(limited_to(1 << 16));
  std::vector<recfn::AsyncRecordFunction> open(10'000);
  for (recfn::AsyncRecordFunction& scope : open) scope = RECFN_BEGIN_ASYNC("pending");
  const Trace trace = profiler.stop();
  EXPECT_LT(trace.size(), 2000U);
  EXPECT_EQ(trace.size() + trace.dropped(), open.size());
}

TEST(Profiler, HoldsTenMillionScopesByDefault) {
  if (sanitized) GTEST_SKIP() << "too slow under a sanitizer";
  Profiler profiler;
  run_scopes(10'000'000);
  const Trace trace = profiler.stop();
  EXPECT_EQ(trace.size(), 10'000'000U);
  EXPECT_EQ(trace.dropped(), 0U);
}

#ifndef _WIN32
TEST(Profiler, AForkedChildHasItsOwnPidAndEvents) {
  Profiler profiler(limited_to(1 << 16));
  recfn::AsyncRecordFunction foreign;
  std::thread([&] { foreign = RECFN_BEGIN_ASYNC("foreign"); }).join();
  const recfn::AsyncRecordFunction pending = RECFN_BEGIN_ASYNC("pending");
  recfn::RecordFunction around = RECFN_BEGIN("around");
  run_scopes(10'000);

  const pid_t child = ::fork();
  if (child == 0) {
    { RECFN_SCOPE("in child"); }
    around.end();
    const Trace trace = profiler.snapshot();
    EXPECT_EQ(outline(trace), "around(in child)");
    EXPECT_EQ(trace.size() + trace.dropped(), 2U);
    EXPECT_EQ(trace.process_id, static_cast<std::uint32_t>(::getpid()));
    EXPECT_EQ(trace.threads.at(0).id, static_cast<std::uint64_t>(::getpid()));
    foreign.end();
    EXPECT_EQ(profiler.stop().async_scopes.size(), 1U);
  }
  EXPECT_TRUE(finish_child(child));
  const Trace trace = profiler.stop();
  EXPECT_EQ(count_named(trace, "in child"), 0U);
  EXPECT_EQ(trace.size() + trace.dropped(), 10'003U);
}

TEST(Profiler, ForksUnderLoadLeaveNoChildStuck) {
  if (sanitized) GTEST_SKIP() << "a sanitizer's own locks do not survive a fork under load";
  Profiler profiler(limited_to(1 << 20));
  std::atomic<bool> done{false};
  std::thread churn([&] {
    while (!done) {
      Profiler other;
      run_request();
      other.stop();
    }
  });
  for (int i = 0; i < 50; ++i) {
    const pid_t child = ::fork();
    if (child == 0) {
      Profiler own;
      run_scopes(1);
      EXPECT_EQ(outline(own.stop()), "tick");
      EXPECT_EQ(outline(profiler.stop()), "tick");
    }
    EXPECT_TRUE(finish_child(child));
  }
  done = true;
  churn.join();
}
#endif

TEST(ProfilerDeathTest, OneLeftRunningKeepsTheExitCode) {
  const auto exit_under_load = [] {
    static Profiler destroyed_at_exit;
    static const Profiler* const volatile never_destroyed = new Profiler;
    static std::atomic<int> requests{0};
    std::thread([] {
      for (;; ++requests) run_request();
    }).detach();
    while (requests < 100) std::this_thread::yield();
    RECFN_SCOPE("exiting");
    std::exit(*never_destroyed ? 7 : 1);
  };
  EXPECT_EXIT(exit_under_load(), testing::ExitedWithCode(7), "");
}

}  // namespace
