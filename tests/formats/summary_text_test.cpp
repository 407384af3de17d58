// The table, CSV and Prometheus text of a Summary.
#include <gtest/gtest.h>
#include <recfn/export.hpp>

#include <algorithm>
#include <sstream>

#include "model/traces.hpp"

namespace {

using namespace std::chrono_literals;
using namespace traces;
using recfn::SortBy;
using recfn::summarize;
using recfn::Summary;
using recfn::TableOptions;
using recfn::to_csv;
using recfn::to_prometheus;
using recfn::to_table;

testing::AssertionResult holds(const std::string& text, const std::string& part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess() << text;
  return testing::AssertionFailure() << "no '" << part << "' in:\n" << text;
}

Summary one_call(const std::string& name, std::int64_t duration = 10) {
  Trace trace;
  add_scope(trace, name, 0, duration);
  return summarize(trace);
}

std::string first_column(const std::string& csv) {
  std::istringstream lines(csv.substr(csv.find('\n') + 1));
  std::string names;
  for (std::string line; std::getline(lines, line);) names += line.substr(0, line.find(',')) + ' ';
  return names;
}

TEST(Table, ShowsRowsInReadableUnitsAndTheCostOfMeasuring) {
  EXPECT_EQ('\n' + to_table(summarize(small_run())), R"(
Name   Calls    Total     Self  Self %     Mean      Min      p50      p90      p99      Max
--------------------------------------------------------------------------------------------
main       1  10.0 ms  6.00 ms   60.0%  10.0 ms  10.0 ms  10.0 ms  10.0 ms  10.0 ms  10.0 ms
parse      2  4.00 ms  3.50 ms   35.0%  2.00 ms  1.00 ms  1.00 ms  3.00 ms  3.00 ms  3.00 ms
lex        1   500 us   500 us    5.0%   500 us   500 us   500 us   500 us   500 us   500 us
--------------------------------------------------------------------------------------------
4 scopes measured in 12.0 ms. Estimated overhead on all threads: 80 ns, 20 ns for each.
)");
}

TEST(Table, ShowsTheTree) {
  TableOptions options;
  options.tree = true;
  EXPECT_EQ('\n' + to_table(summarize(small_run()), options), R"(
Name     Calls    Total  Total %     Self     Mean
--------------------------------------------------
main         1  10.0 ms   100.0%  6.00 ms  10.0 ms
  parse      2  4.00 ms    40.0%  3.50 ms  2.00 ms
    lex      1   500 us     5.0%   500 us   500 us
--------------------------------------------------
4 scopes measured in 12.0 ms. Estimated overhead on all threads: 80 ns, 20 ns for each.
)");
}

TEST(Table, RoundsUpIntoTheNextUnit) {
  EXPECT_TRUE(holds(to_table(one_call("a", 999)), " 999 ns"));
  EXPECT_TRUE(holds(to_table(one_call("a", 999'600)), " 1.00 ms"));
  EXPECT_TRUE(holds(to_table(one_call("a", 9'996)), " 10.0 us"));
  EXPECT_TRUE(holds(to_table(one_call("a", 7'200'000'000'000)), " 7200 s"));
}

TEST(Table, SortsByAnyColumn) {
  Trace trace;
  std::int64_t now = 0;
  const auto calls = [&](const char* name, int count, std::int64_t duration) {
    for (; count > 0; --count, now += duration) add_scope(trace, name, now, now + duration);
  };
  calls("a", 200, 10);
  calls("a", 1, 900);
  calls("b", 3, 200);
  calls("c", 80, 5);
  calls("c", 20, 150);
  add_scope(trace, "b", now + 1, now + 701, add_scope(trace, "c", now, now + 702));
  const Summary summary = summarize(trace);
  const auto order = [&](SortBy column) { return first_column(to_csv(summary, {column})); };
  EXPECT_EQ(order(SortBy::name), "a b c ");
  EXPECT_EQ(order(SortBy::calls), "a c b ");
  EXPECT_EQ(order(SortBy::total), "c a b ");
  EXPECT_EQ(order(SortBy::self), "c a b ");
  EXPECT_EQ(order(SortBy::mean), "b c a ");
  EXPECT_EQ(order(SortBy::min), "b a c ");
  EXPECT_EQ(order(SortBy::p50), "b a c ");
  EXPECT_EQ(order(SortBy::p90), "b c a ");
  EXPECT_EQ(order(SortBy::p99), "b c a ");
  EXPECT_EQ(order(SortBy::max), "a c b ");
  EXPECT_EQ(first_column(to_csv(summary, {SortBy::total, 2, false, true})), "b a ");
  EXPECT_TRUE(holds(to_table(summary, {SortBy::total, 1}), "2 more rows not shown"));
  trace.parents_hidden = true;
  EXPECT_EQ(first_column(to_csv(summarize(trace), {SortBy::self})), "c a b ");
}

TEST(Table, ALimitedTreeKeepsItsLargestNodesWithTheirParents) {
  Trace trace;
  add_scope(trace, "tiny", 1, 2, add_scope(trace, "first", 0, 100));
  add_scope(trace, "big", 101, 180, add_scope(trace, "second", 100, 190));
  EXPECT_EQ(first_column(to_csv(summarize(trace), {SortBy::total, 3, true})), "first second big ");
}

TEST(Table, StatesLossesEstimatesAndWhatIsUnknown) {
  Trace trace = small_run();
  trace.lost.scopes = 12345;
  trace.parents_hidden = true;
  last_scope(trace).weight = 100;
  last_scope(trace).unfinished = true;
  const std::string table = to_table(summarize(trace), {SortBy::total, 0, true});
  for (const char* part :
       {"12345 scopes dropped", "lex [1 unfinished]", "~100  ~50.0 ms     -", " 1%\n",
        "~ marks an estimate", "No call tree", "Self time is unknown"}) {
    EXPECT_TRUE(holds(table, part));
  }
  EXPECT_EQ(to_table(Summary()), "0 scopes measured.\n");
}

TEST(Table, AnEstimateThatIsBackAtFullRateShowsTheShareOfCallsThatWereMeasured) {
  Trace trace = small_run();
  last_scope(trace).weight = 8;
  Summary summary = summarize(trace);
  for (recfn::ScopeStats& row : summary.rows) row.sampling_rate = 1;
  EXPECT_TRUE(holds(to_table(summary), " 12.5%\n"));
}

TEST(Table, SpellsOutWhatATerminalWouldObey) {
  const std::string reverses_text = {'\xE2', '\x80', '\xAE'};
  EXPECT_TRUE(holds(to_table(one_call("\x1b[2J\n\xC2\x9B" + reverses_text + "caf\xC3\xA9\xFF")),
                    "\\x1b[2J\\x0a\\u009b\\u202ecaf\xC3\xA9\xEF\xBF\xBD "));
}

TEST(Table, AlignsWideCharactersAndKeepsLongNamesWhole) {
  EXPECT_TRUE(holds(to_table(one_call("\xE6\x97\xA5\xE6\x9C\xAC\xE8\xAA\x9E")), "Name    Calls"));
  const std::string long_name(200, 'x');
  EXPECT_TRUE(holds(to_table(one_call(long_name)), long_name + "\n          1  10 ns"));
}

TEST(Table, StaysLinearInSizeForDeepRecursion) {
  Trace trace;
  std::uint32_t parent = Trace::none;
  for (int i = 0; i < 5000; ++i) parent = add_scope(trace, "f", i, 10000 - i, parent);
  const std::string table = to_table(summarize(trace), {SortBy::total, 0, true});
  EXPECT_LT(table.size(), 5000U * 100);
  EXPECT_NE(table.find("[4999] f"), std::string::npos);
}

TEST(Csv, GivesWholeNanosecondsAndLeavesUnknownsEmpty) {
  Summary summary = one_call("a", 70);
  summary.rows[0].self.reset();
  EXPECT_EQ(to_csv(summary),
            "name,category,thread,inputs,calls,total_ns,self_ns,sum_ns,mean_ns,min_ns,p50_ns,"
            "p90_ns,p99_ns,max_ns,samples,unfinished,sampling_rate,estimated,async,overflow,"
            "function,file,line\n"
            "a,,,,1,70,,70,70,70,70,70,70,70,1,0,1,false,false,false,,,\n");
}

TEST(Csv, StatesLossesInLinesThatHaveOnlyCalls) {
  Summary summary = one_call("a");
  summary.dropped = 42;
  summary.dropped_from_tree = 5;
  EXPECT_EQ(first_column(to_csv(summary, {SortBy::total, 1})), "a (dropped) ");
  EXPECT_TRUE(holds(to_csv(summary), "\n(dropped),,,,42,,,,,,,,,,,,,,,,,,\n"));
  EXPECT_TRUE(holds(to_csv(summary, {SortBy::total, 0, true}),
                    "\n(not in the tree),,,,,,5,,,,,,\n(dropped),,,,,,42,,,,,,\n"));
  summary.rows.clear();
  EXPECT_EQ(first_column(to_csv(summary)), "(dropped) ");
}

TEST(Csv, QuotesCellsAndDisarmsFormulas) {
  EXPECT_TRUE(holds(to_csv(one_call("a,\"b\"\nc")), "\n\"a,\"\"b\"\"\nc\","));
  for (const std::string formula : {"=1+1", "+1", "-1", "@SUM(A1)", "  =1"}) {
    EXPECT_TRUE(holds(to_csv(one_call(formula)), "\n'" + formula + ","));
  }
  EXPECT_TRUE(holds(to_csv(one_call("\t=1")), "\n\"'\t'=1\","));
  EXPECT_TRUE(holds(to_csv(one_call("x;=1+1; @y\n-2;z-1")), "\n\"x;'=1+1;' @y\n'-2;z-1\","));
}

TEST(Prometheus, WritesCumulativeBucketsThatIncludeTheirBound) {
  const std::string text = to_prometheus(summarize(small_run()));
  for (const char* line : {"duration_seconds_bucket{scope=\"parse\",le=\"0.0000001\"} 0\n",
                           "duration_seconds_bucket{scope=\"parse\",le=\"0.0005\"} 0\n",
                           "duration_seconds_bucket{scope=\"parse\",le=\"0.001\"} 1\n",
                           "duration_seconds_bucket{scope=\"parse\",le=\"0.005\"} 2\n",
                           "duration_seconds_bucket{scope=\"parse\",le=\"+Inf\"} 2\n",
                           "duration_seconds_sum{scope=\"parse\"} 0.004\n",
                           "duration_seconds_count{scope=\"parse\"} 2\n",
                           "self_seconds_total{scope=\"parse\"} 0.0035\n"}) {
    EXPECT_TRUE(holds(text, std::string("\nrecfn_scope_") + line));
  }
}

TEST(Prometheus, AddsUpNamesThatRepairMadeAlike) {
  Trace trace;
  add_scope(trace, "a\xFF", 0, 10);
  add_scope(trace, "a\xFE", 10, 20);
  EXPECT_TRUE(holds(to_prometheus(summarize(trace)), "_count{scope=\"a\xEF\xBF\xBD\"} 2\n"));
}

TEST(Prometheus, TakesAPrefixLabelsAndBounds) {
  const std::string text = to_prometheus(one_call("a"), {"app", {{"shard", "\"7\"\n"}}, {5ns, 1s}});
  EXPECT_TRUE(holds(
      text,
      "\napp_scope_duration_seconds_bucket{shard=\"\\\"7\\\"\\n\",scope=\"a\",le=\"1\"} 1\n"));
  EXPECT_FALSE(holds(text, "le=\"0.001\""));
}

TEST(Prometheus, RejectsOptionsThatWouldSpoilAScrape) {
  const recfn::PrometheusOptions bad[] = {{""},
                                          {"my-app"},
                                          {"9lives"},
                                          {"app", {{"le", "1"}}},
                                          {"app", {{"__name__", "1"}}},
                                          {"app", {{"a", "1"}, {"a", "2"}}},
                                          {"app", {}, {1s, 1s}},
                                          {"app", {}, {-1s}}};
  for (const auto& options : bad) EXPECT_THROW(to_prometheus({}, options), std::invalid_argument);
}

}  // namespace
