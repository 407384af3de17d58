// The measures of a trace that is built by hand, through summaries and every format.
#include <recfn/diff_export.hpp>
#include <recfn/export.hpp>
#include <recfn/load.hpp>

#include <gtest/gtest.h>
#include <unistd.h>

#include "measured.hpp"

namespace measures_tests {
namespace {

using namespace std::chrono_literals;
using recfn::Measure;

// `request` takes 1000 ns: 600 in `query`, which mostly waits, and 100 in `render`.
recfn::Trace measured_trace() {
  recfn::Trace trace;
  trace.measures = {Measure::cpu, Measure::blocked, Measure::preempted, Measure::allocations,
                    Measure::allocated_bytes};
  trace.sites = {{"request"}, {"query"}, {"render"}, {"idle"}};
  trace.arguments.resize(3);
  trace.arguments[0].inputs = {{"allocations", std::int64_t{77}}};
  trace.arguments[0].amounts = {{Measure::blocked, 500},
                                {Measure::preempted, 70},
                                {Measure::allocations, 5},
                                {Measure::allocated_bytes, 8'000'100}};
  trace.arguments[1].amounts = {{Measure::blocked, 500}, {Measure::preempted, 50}};
  trace.arguments[2].amounts = {{Measure::allocations, 4}, {Measure::allocated_bytes, 8'000'000}};
  constexpr std::uint32_t none = recfn::Trace::none;
  trace.threads.push_back({1,
                           "main",
                           {{0ns, 1000ns, 0, none, 0, 0},
                            {10ns, 600ns, 1, 0, 1, 1},
                            {700ns, 100ns, 2, 0, 1, 2},
                            {2000ns, 40ns, 3}}});
  return trace;
}

std::filesystem::path scratch_file(const std::string& name) {
  return testing::TempDir() + "recfn-measures-" + std::to_string(::getpid()) + name;
}

testing::AssertionResult holds(const std::string& text, const std::string& part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "no \"" << part << "\" in\n" << text;
}

TEST(MeasuredResults, CpuTimeIsWhatTheWaitsLeave) {
  const recfn::Trace trace = measured_trace();
  EXPECT_EQ(amount_of(trace, trace.threads[0].scopes[1], Measure::cpu), 50U);
  const recfn::Summary summary = summarize(trace);
  EXPECT_EQ(pair_of(summary, "request", Measure::cpu), Pair(430, 280));
  EXPECT_EQ(pair_of(summary, "request", Measure::preempted), Pair(70, 20));
  EXPECT_EQ(pair_of(summary, "request", Measure::allocations), Pair(5, 1));
  EXPECT_EQ(pair_of(summary, "idle", Measure::cpu), Pair(40, 40));
}

TEST(MeasuredResults, AnyAmountsAreAccepted) {
  recfn::Trace trace = measured_trace();
  trace.measures.push_back(Measure{200});
  trace.arguments[1].amounts = {{Measure::blocked, UINT64_MAX}, {Measure{200}, 1}};
  EXPECT_EQ(pair_of(summarize(trace), "query", Measure::blocked), Pair(600, 600));
  EXPECT_FALSE(amount_of(trace, trace.threads[0].scopes[1], Measure{200}));
}

TEST(MeasuredResults, EveryReadableFormatGivesThemBack) {
  const recfn::Trace trace = measured_trace();
  const recfn::Summary summary = summarize(trace);
  for (const char* extension : {".pftrace", ".json", ".json.gz"}) {
    const std::filesystem::path path = scratch_file(extension);
    save(trace, path);
    const recfn::Trace read = recfn::load_trace(path);
    std::filesystem::remove(path);
    EXPECT_EQ(read.measures, trace.measures) << extension;
    EXPECT_EQ(all_figures(summarize(read)), all_figures(summary)) << extension;
    const auto& inputs = read.arguments.at(read.threads.at(0).scopes.at(0).arguments).inputs;
    ASSERT_EQ(inputs.size(), 1U) << extension;
    EXPECT_EQ(inputs[0].value, recfn::Trace::Value(std::int64_t{77}));
  }
  const std::filesystem::path path = scratch_file(".json");
  save(summary, path);
  EXPECT_EQ(all_figures(recfn::load_summary(path)), all_figures(summary));
  std::filesystem::remove(path);
}

TEST(MeasuredResults, AMergeHasWhatAllPartsMeasured) {
  recfn::Trace cannot_tell = measured_trace();
  cannot_tell.measures = {Measure::cpu, Measure::blocked};
  const recfn::Summary merged = recfn::merge({summarize(measured_trace()), summarize(cannot_tell)});
  EXPECT_EQ(pair_of(merged, "query", Measure::cpu), Pair(100, 100));
  EXPECT_EQ(pair_of(merged, "query", Measure::blocked), Pair(1100, 1100));
  EXPECT_EQ(pair_of(merged, "query", Measure::allocations), Pair(-1, -1));
  EXPECT_TRUE(holds(to_table(merged), "cannot tell blocked from preempted"));
  EXPECT_EQ(all_figures(summarize(recfn::merge({measured_trace(), cannot_tell, recfn::Trace()}))),
            all_figures(merged));
}

TEST(MeasuredResults, ATableSortsByAnyOfThem) {
  recfn::TableOptions options;
  options.limit = 1;
  options.sort_measure = Measure::allocated_bytes;
  const recfn::Summary summary = summarize(measured_trace());
  EXPECT_TRUE(holds(to_table(summary, options), "\nrequest "));
  options.sort_by = recfn::SortBy::self;
  EXPECT_TRUE(holds(to_table(summary, options), "\nrender "));
  EXPECT_TRUE(holds(to_table(summary, options), " 8.00 MB "));
  options.sort_measure = Measure::blocked;
  EXPECT_TRUE(holds(to_table(summary, options), "\nquery "));
  options.tree = true;
  EXPECT_TRUE(holds(to_table(summary, options), " Self blocked "));
}

TEST(MeasuredResults, CsvAndPrometheusHaveThemOnlyIfMeasured) {
  recfn::Trace trace = measured_trace();
  const std::string csv = to_csv(summarize(trace));
  EXPECT_TRUE(holds(csv, ",line,cpu_ns,blocked_ns,preempted_ns,allocations,allocated_bytes,self_"));
  EXPECT_TRUE(holds(csv, ",430,500,70,5,8000100,280,0,20,1,100\n"));
  const std::string metrics = to_prometheus(summarize(trace));
  EXPECT_TRUE(holds(metrics, "\nrecfn_scope_cpu_seconds_total{scope=\"request\"} 0.00000043\n"));
  EXPECT_TRUE(holds(metrics, "\nrecfn_scope_self_allocations_total{scope=\"request\"} 1\n"));
  trace.measures.clear();
  EXPECT_TRUE(holds(to_csv(summarize(trace)), ",line\n"));
  EXPECT_FALSE(holds(to_prometheus(summarize(trace)), "cpu"));
}

TEST(MeasuredResults, ADiffShowsThoseOfAnAverageRun) {
  recfn::Trace leaner = measured_trace();
  leaner.arguments[2].amounts.clear();
  const recfn::Summary before = summarize(measured_trace());
  const recfn::Diff diff = recfn::diff({before, before}, {before, summarize(leaner)});
  EXPECT_TRUE(holds(to_table(diff), "8.00 MB -> 4.00 MB"));
  EXPECT_TRUE(holds(to_markdown(diff), "| 4 -> 2 |"));
  EXPECT_TRUE(holds(to_json(diff), "\"allocated_bytes\":4000000,"));
}

}  // namespace
}  // namespace measures_tests
