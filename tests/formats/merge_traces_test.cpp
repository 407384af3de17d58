// One timeline of several processes.
#include "formats/loading.hpp"

namespace {

using namespace loading;
using namespace traces;
using recfn::TraceFormat;

Trace run_of(const std::string& name, std::int64_t origin, std::int64_t wall_origin) {
  Trace trace;
  trace.process_id = 1;
  trace.process_name = name;
  trace.origin = nanoseconds(origin);
  trace.wall_origin = nanoseconds(wall_origin);
  trace.duration = nanoseconds(50);
  trace.lost = {1, 2, 3};
  add_scope(trace, "work", 10, 20);
  set_arguments(trace, {{{"in", name}}, {}});
  trace.counters.push_back({nanoseconds(15), 0, Trace::none, 1});
  return trace;
}

constexpr std::int64_t today = 1'700'000'000'000'000'000;

TEST(MergeTraces, AlignsOneMachineByItsMonotonicClockAndOthersByTheWallClock) {
  const Trace merged =
      recfn::merge({run_of("a", 5000, today), run_of("b", 4000, today - 1003),
                    run_of("far", 9'000'000'000, today + 700), run_of("undated", 0, 0)});
  EXPECT_EQ(outline(merged, 0), "work 1010+10 ");
  EXPECT_EQ(outline(merged, 2), "work 10+10 ");
  EXPECT_EQ(outline(merged, 4), "work 1710+10 ");
  EXPECT_EQ(outline(merged, 6), "work 10+10 ");
  EXPECT_EQ(merged.origin.count(), 4000);
  EXPECT_EQ(merged.wall_origin.count(), today - 1000);
  EXPECT_EQ(merged.duration.count(), 1750);
  EXPECT_EQ(merged.dropped(), 4U);
  EXPECT_EQ(merged.sites.size(), 1U);
}

TEST(MergeTraces, EveryFormatKeepsProcessesOfOneIdApart) {
  const Trace a = run_of("a", 5000, today);
  const Trace b = run_of("b", 6000, today + 1000);
  const Trace merged = recfn::merge({a, b});
  EXPECT_EQ(spelt_out(loaded(saved(a, TraceFormat::perfetto) + saved(b, TraceFormat::perfetto))),
            spelt_out(merged));
  for (const TraceFormat format : {TraceFormat::json, TraceFormat::perfetto}) {
    const Trace read = loaded(saved(merged, format));
    ASSERT_EQ(read.processes.size(), 2U);
    EXPECT_EQ(read.processes[1].name, format == TraceFormat::json ? "b (pid 1)" : "b");
    EXPECT_EQ(read.threads.at(2).process, 1U);
    EXPECT_EQ(read.threads.at(read.counters.at(1).thread).process, 1U);
    const Trace::Scope& scope = read.threads.at(2).scopes.at(0);
    EXPECT_EQ(std::get<std::string>(read.arguments.at(scope.arguments).inputs.at(0).value), "b");
  }
}

TEST(MergeTraces, KeepsEveryEventOfAnyTraces) {
  EXPECT_EQ(recfn::merge(std::vector<Trace>()).size(), 0U);
  for (unsigned seed = 0; seed < 100; ++seed) {
    const Trace a = nonsense(seed);
    const Trace b = nonsense(seed + 100);
    const Trace merged = recfn::merge({recfn::merge({a, b}), a});
    EXPECT_EQ(merged.processes.size(), 3U);
    EXPECT_EQ(merged.size(), 2 * a.size() + b.size());
    EXPECT_EQ(merged.flows.size(), 2 * a.flows.size() + b.flows.size());
  }
}

TEST(MergeTraces, TheManualJoinsTwoRuns) {
  const std::string first = RECFN_RELEASE_1 "/trace.pftrace";
  const std::string second = RECFN_RELEASE_1 "/crash.json";

  std::vector<recfn::Trace> runs;
  runs.push_back(recfn::load_trace(first));
  runs.push_back(recfn::load_trace(second));
  const recfn::Trace job = recfn::merge(std::move(runs));

  EXPECT_EQ(recfn::summarize(job).find("parse")->calls, 25U);
}

}  // namespace
