// Timelines that leave out short scopes, or excluded ones.
#include <recfn/export.hpp>
#include <recfn/flight_recorder.hpp>
#include <recfn/profiler.hpp>

#include "observers/timeline/trace_checks.hpp"

namespace min_duration_tests {

using namespace std::chrono_literals;
using namespace trace_checks;

template <class Recorder, class Options>
void expect_short_scopes_left_out() {
  auto options = on_fake_clock<Options>();
  options.min_duration = 10us;
  options.record_inputs = true;
  options.exclude = {"excluded"};
  const Recorder recorder(options);
  RECFN_SCOPE("open");
  for (const nanoseconds time : {9999ns, 10'000ns}) {
    const recfn::AsyncRecordFunction async = RECFN_BEGIN_ASYNC("async");
    RECFN_SCOPE("plain");
    RECFN_SCOPE("excluded");
    RECFN_SCOPE("rich", "n", 1);
    run_scopes(3);
    RECFN_INSTANT("instant");
    pass(time);
  }
  RECFN_SCOPE("young");
  const Trace trace = recorder.snapshot();
  EXPECT_EQ(outline(trace, trace.threads.at(0)), "open*(plain(rich) young*)");
  EXPECT_EQ(trace.async_scopes.size(), 1U);
  EXPECT_EQ(trace.instants.size(), 2U);
  EXPECT_EQ(trace.dropped(), 0U);
  const recfn::Summary summary = recfn::summarize(trace);
  EXPECT_EQ(summary.find("open")->self, 9999ns);
  EXPECT_NE(recfn::to_table(summary).find("shorter than 10.0 us"), std::string::npos);
}

TEST(MinDuration, OfAProfiler) {
  expect_short_scopes_left_out<recfn::Profiler, recfn::ProfilerOptions>();
}

TEST(MinDuration, OfAFlightRecorder) {
  expect_short_scopes_left_out<recfn::FlightRecorder, recfn::FlightRecorderOptions>();
}

TEST(MinDuration, MayBeLongerThanACompactRecordHoldsButNotNegative) {
  auto options = on_fake_clock<recfn::ProfilerOptions>();
  options.min_duration = 10s;
  recfn::Profiler profiler(options);
  for (const nanoseconds time : {1s, 9s, 11s}) {
    RECFN_SCOPE("long");
    pass(time);
  }
  EXPECT_EQ(profiler.stop().size(), 1U);
  options.min_duration = -1ns;
  EXPECT_THROW(recfn::Profiler(options).stop(), std::invalid_argument);
}

}  // namespace min_duration_tests
