// All that a profiler records besides plain scopes, and its options.
#include <pthread.h>

#include <recfn/observer.hpp>
#include <recfn/profiler.hpp>

#include <cerrno>
#include <future>
#include <thread>
#include <vector>

#include "base/system.hpp"
#include "observers/timeline/trace_checks.hpp"

namespace {

using namespace std::chrono_literals;
using namespace trace_checks;
using recfn::Profiler;
using recfn::ProfilerOptions;

ProfilerOptions with_values() {
  auto options = on_fake_clock<ProfilerOptions>();
  options.record_inputs = options.record_outputs = true;
  return options;
}

std::string arrows(const Trace& trace) {
  std::string text;
  const auto name = [&](std::uint32_t thread, std::uint32_t scope) {
    return trace.sites[trace.threads.at(thread).scopes.at(scope).site].name;
  };
  for (const Trace::Flow& flow : trace.flows) {
    text +=
        name(flow.from_thread, flow.from_scope) + ">" + name(flow.to_thread, flow.to_scope) + " ";
  }
  return text;
}

TEST(Profiler, CopiesInputsAndOutputsOfEveryType) {
  std::string bytes;
  for (int byte = 0; byte < 256; ++byte) bytes += static_cast<char>(byte);
  Profiler profiler(with_values());
  {
    recfn::RecordFunction op =
        RECFN_DYNAMIC_BEGIN(bytes.substr(1), "yes", true, "int", -3, "big", UINT64_MAX, "real", 0.5,
                            "text", std::string(bytes), "shape", std::vector<short>{2, -4}, "", "");
    op.output("rows", 12);
    recfn::RecordFunction plain = RECFN_BEGIN("plain");
    plain.output("state", "done");
  }
  const Trace trace = profiler.stop();

  const auto& scopes = trace.threads.at(0).scopes;
  EXPECT_EQ(trace.sites[scopes.at(0).site].name, bytes.substr(1));
  const Trace::Arguments& op = trace.arguments.at(scopes[0].arguments);
  const std::vector<Trace::Value> expected{
      true,         std::int64_t{-3}, UINT64_MAX, 0.5, bytes, std::vector<std::int64_t>{2, -4},
      std::string()};
  ASSERT_EQ(op.inputs.size(), expected.size());
  for (std::size_t i = 0; i < expected.size(); ++i)
    EXPECT_TRUE(op.inputs[i].value == expected[i]) << i;
  EXPECT_EQ(op.inputs[5].key, "shape");
  EXPECT_EQ(std::get<std::int64_t>(op.outputs.at(0).value), 12);
  EXPECT_EQ(std::get<std::string>(trace.arguments.at(scopes.at(1).arguments).outputs.at(0).value),
            "done");
  EXPECT_EQ(trace.lost.arguments, 0U);
}

TEST(Profiler, DoesNotEvaluateInputsUnlessAsked) {
  int evaluated = 0;
  Profiler profiler;
  { RECFN_SCOPE("op", "n", ++evaluated); }
  EXPECT_TRUE(profiler.stop().arguments.empty());
  EXPECT_EQ(evaluated, 0);
}

TEST(Profiler, CutsOversizedInputsAndCountsThem) {
  const std::string text(100'000, 'x');
  Profiler profiler(with_values());
  for (int i = 0; i < 10; ++i) {
    recfn::RecordFunction op =
        RECFN_DYNAMIC_BEGIN(text, "a", text, "n", 1, "b", std::vector<int>(5000, 7), "left out", 2);
    op.output("reply", text.substr(0, 2000));
  }
  const Trace trace = profiler.stop();
  ASSERT_EQ(trace.arguments.size(), 10U);
  const Trace::Arguments& last = trace.arguments.back();
  ASSERT_EQ(last.inputs.size(), 3U);
  EXPECT_EQ(std::get<std::string>(last.inputs[0].value), text.substr(0, 2048));
  EXPECT_EQ(std::get<std::vector<std::int64_t>>(last.inputs[2].value).back(), 7);
  EXPECT_EQ(std::get<std::string>(last.outputs.at(0).value).size(), 2000U);
  EXPECT_EQ(trace.lost.arguments, 30U);
}

TEST(Profiler, RecordsInstantsAndCounters) {
  Profiler profiler(with_values());
  pass(3ns);
  RECFN_INSTANT("miss", "key", 7);
  pass(1ns);
  RECFN_COUNTER("queue", 2.5);
  const Trace trace = profiler.stop();
  EXPECT_EQ(trace.size(), 0U);
  ASSERT_EQ(trace.instants.size(), 1U);
  EXPECT_EQ(trace.instants[0].time, 3ns);
  EXPECT_EQ(trace.arguments.at(trace.instants[0].arguments).inputs.at(0).key, "key");
  ASSERT_EQ(trace.counters.size(), 1U);
  EXPECT_EQ(trace.sites[trace.counters[0].site].name, "queue");
  EXPECT_EQ(trace.counters[0].time, 4ns);
  EXPECT_EQ(trace.counters[0].value, 2.5);
}

TEST(Profiler, AsyncScopesEndOnAnyThreadOrStayUnfinished) {
  Profiler profiler(with_values());
  recfn::set_thread_name("starter");
  recfn::AsyncRecordFunction moved = RECFN_BEGIN_ASYNC("moved", "url", "/a");
  const recfn::AsyncRecordFunction open = RECFN_BEGIN_ASYNC("open");
  pass(4ns);
  std::thread([&] {
    recfn::set_thread_name("finisher");
    moved.end();
  }).join();
  pass(2ns);
  const Trace trace = profiler.stop();
  recfn::set_thread_name("");

  ASSERT_EQ(trace.async_scopes.size(), 2U);
  for (const Trace::AsyncScope& scope : trace.async_scopes) {
    EXPECT_EQ(trace.threads.at(scope.begin_thread).name, "starter");
    EXPECT_EQ(scope.unfinished, trace.sites[scope.site].name == "open");
    EXPECT_EQ(scope.duration, scope.unfinished ? 6ns : 4ns);
    if (scope.unfinished) continue;
    EXPECT_EQ(trace.threads.at(scope.end_thread).name, "finisher");
    EXPECT_EQ(trace.arguments.at(scope.arguments).inputs.at(0).key, "url");
  }
}

TEST(Profiler, AnArrowLeadsFromTheSubmittingScopeToTheFirstScopeOfItsTask) {
  Profiler profiler(on_fake_clock<ProfilerOptions>());
  const auto task = [] {
    { RECFN_SCOPE("task"); }
    run_scopes(1);
  };
  std::thread(recfn::with_context(task)).join();  // From no scope.
  {
    RECFN_SCOPE("request");
    run_scopes(1);
    const auto from_request = recfn::with_context(task);
    const auto idle = recfn::with_context([] {});
    RECFN_DYNAMIC_SCOPE("submit");
    const auto from_submit = recfn::with_context(task);
    std::thread([&] {
      RECFN_SCOPE("worker loop");
      idle();
      run_scopes(1);
      from_request();
      from_submit();
    }).join();
  }
  const Trace trace = profiler.stop();
  EXPECT_EQ(arrows(trace), "request>task submit>task ");
  EXPECT_TRUE(is_sound(trace));
}

TEST(Profiler, CanRecordOnlyTheCallingContext) {
  ProfilerOptions options;
  options.this_context_only = true;
  Profiler profiler(options);
  {
    RECFN_SCOPE("mine");
    for (int i = 0; i < 2; ++i) {
      std::thread(recfn::with_context([] { RECFN_SCOPE("carried"); })).join();
      std::thread([] { RECFN_SCOPE("foreign"); }).join();
    }
  }
  const Trace trace = profiler.stop();
  EXPECT_EQ(outline(trace), "mine | carried | carried");
  EXPECT_EQ(arrows(trace), "mine>carried mine>carried ");
}

TEST(Profiler, ThreadsHaveTheirLatestNames) {
  Profiler profiler;
  std::thread([] {
    RECFN_SCOPE("a");
    recfn::set_thread_name("a name of more than fifteen bytes");
  }).join();
  EXPECT_EQ(outline(profiler.stop(), "a name of more than fifteen bytes"), "a");
}

// tests/windows has its own, and other systems tell only a thread's own name.
#ifdef RECFN_ON_LINUX
TEST(Profiler, ThreadsHaveTheLatestNamesThatTheSystemKnows) {
  Profiler profiler;
  std::thread([] {
    RECFN_SCOPE("b");
    ::pthread_setname_np(::pthread_self(), "exited");
  }).join();
  Trace trace;
  std::thread([&] {
    RECFN_SCOPE("c");
    ::pthread_setname_np(::pthread_self(), "alive");
    trace = profiler.stop();
  }).join();
  EXPECT_EQ(outline(trace, "exited"), "b");
  EXPECT_EQ(outline(trace, "alive"), "c*");
}
#endif

TEST(Profiler, KeepsErrno) {
  ProfilerOptions options;
  options.memory_limit = 1 << 16;
  Profiler profiler(options);
  errno = EDOM;
  for (int i = 0; i < 2000; ++i) run_request();
  EXPECT_EQ(errno, EDOM);
}

TEST(Profiler, StopsOnceAndMoves) {
  Profiler first;
  run_scopes(1);
  Profiler second = std::move(first);
  EXPECT_TRUE(second);
  EXPECT_EQ(second.stop().size(), 1U);
  EXPECT_FALSE(second);
  EXPECT_FALSE(recfn::is_active());
  EXPECT_EQ(second.stop().size(), 0U);
  EXPECT_EQ(second.snapshot().size(), 0U);
}

TEST(Profiler, CanBeStoppedInsideAnotherObserversCallback) {
  Profiler profiler;
  run_scopes(2);
  Trace trace;
  const auto stopper = recfn::add_global_observer(
      recfn::Observer([&](const recfn::Call&) { trace = profiler.stop(); }).names("stop"));
  { RECFN_SCOPE("stop"); }
  EXPECT_EQ(outline(trace), "tick tick stop*");
}

TEST(Profiler, RefusesBadOptionsAndReportsTheLimitOnObservers) {
  ProfilerOptions tiny;
  tiny.memory_limit = 10;
  ProfilerOptions unlikely;
  unlikely.sampling = 2;
  std::error_code error;
  for (const ProfilerOptions& options : {tiny, unlikely}) {
    EXPECT_THROW((void)Profiler(options), std::invalid_argument);
    EXPECT_FALSE(Profiler(options, error));
    EXPECT_EQ(error, std::errc::invalid_argument);
  }
  const std::vector<Profiler> many(recfn::limits::global_observers);
  EXPECT_THROW((void)Profiler(), std::system_error);
  EXPECT_FALSE(Profiler(ProfilerOptions(), error));
  EXPECT_EQ(error, recfn::Errc::too_many_global_observers);
}

}  // namespace
