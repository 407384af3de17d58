// Chrome's JSON as other producers write it.
#include <array>
#include <set>

#include "formats/loading.hpp"

namespace {

using namespace loading;

TEST(LoadChrome, NestsScopesThatWereWrittenAsTheyEnded) {
  const Trace trace = loaded(R"({"traceEvents":[
    {"pid":5,"tid":5,"ph":"X","ts":11,"dur":2,"name":"a"},
    {"pid":5,"tid":5,"ph":"X","ts":13,"dur":3,"name":"inner"},
    {"pid":5,"tid":5,"ph":"X","ts":13,"dur":3,"name":"outer"},
    {"pid":5,"tid":5,"ph":"X","ts":10,"dur":9,"name":"all"}],"beginningOfTime":1700000000000000})");
  EXPECT_EQ(outline(trace), "all 0+9000 .a 1000+2000 .outer 3000+3000 ..inner 3000+3000 ");
  EXPECT_EQ(trace.wall_origin.count(), 1'700'000'000'000'010'000);
  EXPECT_EQ(trace.duration.count(), 9000);
  EXPECT_TRUE(trace.processes.empty());
}

TEST(LoadChrome, PairsBeginsAndEndsInAnyOrder) {
  const Trace trace = loaded(R"([
    {"ph":"E","ts":3,"args":{"result":1}}, {"ph":"B","ts":2,"name":"b"}, {"ph":"E","ts":0},
    {"ph":"B","ts":1,"name":"a"}, {"ph":"I","ts":7,"name":"last"},)");
  EXPECT_EQ(outline(trace), "a 1000+6000? .b 2000+1000 ");
  EXPECT_EQ(trace.arguments.at(trace.threads[0].scopes[1].arguments).outputs.at(0).key, "result");
  EXPECT_EQ(trace.dropped(), 1U);
  EXPECT_EQ(trace.reason, "");
}

TEST(LoadChrome, KeepsNanosecondsOfTimesSince1970) {
  const Trace trace = loaded(
      "\xEF\xBB\xBF\r\n"
      R"([
    {"ph":"X","ts":1700000000000000.001,"dur":"0.0015","name":"a"},
    {"ph":"X","ts":1700000000000001.002,"dur":1.5e1,"name":"b"}])");
  EXPECT_EQ(outline(trace), "a 0+2 b 1001+15000 ");
  EXPECT_EQ(trace.wall_origin.count(), 1'700'000'000'000'000'001);
}

TEST(LoadChrome, TakesAnIdWithAZeroFractionAsAWholeNumber) {
  const Trace trace = loaded(R"([{"ph":"X","pid":8.0,"tid":9.0,"ts":0,"dur":3,"name":"a"},
    {"ph":"X","pid":8,"tid":9,"ts":1,"dur":1,"name":"b"}])");
  EXPECT_EQ(outline(trace), "a 0+3000 .b 1000+1000 ");
  EXPECT_EQ(trace.threads.at(0).id, 9U);
}

TEST(LoadChrome, TakesIdsThatAreStringsAsNames) {
  const Trace trace = loaded(R"([{"ph":"X","pid":8,"tid":"9","ts":0,"dur":1},
    {"ph":"X","pid":"Spans","tid":"PyTorch Profiler","ts":0,"dur":1},
    {"ph":"M","pid":"8","name":"process_name","args":{"name":"python"}}])");
  ASSERT_EQ(trace.processes.size(), 2U);
  EXPECT_EQ(trace.processes[0].name, "python");
  EXPECT_EQ(trace.processes[1].name, "Spans");
  EXPECT_EQ(trace.threads.at(0).id, 9U);
  EXPECT_EQ(trace.threads.at(1).name, "PyTorch Profiler");
  EXPECT_EQ(trace.threads.at(1).process, 1U);
}

TEST(LoadChrome, KeepsEachKindOfArgument) {
  const Trace trace = loaded(R"([{"ph":"X","ts":0,"dur":1,"args":{"a":true,"b":-3,"c":0.5,
    "d":18446744073709551615,"e":[1,2],"f":[[1],[],"x"],"g":{"h":null,"i":{}},"j":"\u00e9"}}])");
  std::vector<Trace::Value> values;
  for (const Trace::Argument& input : trace.arguments.at(0).inputs) values.push_back(input.value);
  const std::vector<Trace::Value> expected{true,
                                           std::int64_t{-3},
                                           0.5,
                                           std::uint64_t{UINT64_MAX},
                                           std::vector<std::int64_t>{1, 2},
                                           std::string(R"([[1],[],"x"])"),
                                           std::string(R"({"h":null,"i":{}})"),
                                           std::string("é")};
  EXPECT_TRUE(values == expected) << spelt_out(trace);
}

TEST(LoadChrome, PairsAsyncEventsByIdWithinAProcess) {
  const Trace trace = loaded(R"([
    {"ph":"b","pid":1,"tid":1,"ts":0,"id":"0x1","name":"a"},
    {"ph":"b","pid":2,"tid":1,"ts":1,"id":"0x1","name":"a"},
    {"ph":"b","pid":1,"tid":1,"ts":2,"id2":{"global":"0x1"},"name":"a"},
    {"ph":"e","pid":1,"tid":2,"ts":4,"id":"0x1","name":"a"},
    {"ph":"e","pid":2,"tid":1,"ts":9,"id2":{"global":"0x1"},"name":"a"}])");
  ASSERT_EQ(trace.async_scopes.size(), 3U);
  EXPECT_EQ(trace.async_scopes[0].duration.count(), 4000);
  EXPECT_EQ(trace.threads.at(trace.async_scopes[0].end_thread).id, 2U);
  EXPECT_TRUE(trace.async_scopes[1].unfinished);
  EXPECT_EQ(trace.async_scopes[2].duration.count(), 7000);
}

TEST(LoadChrome, BindsFlowsToTheRunningOrTheNextScope) {
  const Trace trace = loaded(R"([
    {"ph":"X","tid":1,"ts":0,"dur":9,"bind_id":7,"flow_out":true}, {"ph":"X","tid":1,"ts":1,"dur":1},
    {"ph":"X","tid":2,"ts":3,"dur":3}, {"ph":"X","tid":2,"ts":7,"dur":1,"bind_id":7,"flow_in":true},
    {"ph":"f","tid":2,"ts":5,"id":1}, {"ph":"t","tid":2,"ts":4,"id":1},
    {"ph":"s","tid":1,"ts":2.5,"id":1}, {"ph":"s","tid":1,"ts":1,"id":2}])");
  std::multiset<std::array<std::uint32_t, 4>> flows;
  for (const Trace::Flow& f : trace.flows) {
    flows.insert({f.from_thread, f.from_scope, f.to_thread, f.to_scope});
  }
  EXPECT_EQ(flows, (decltype(flows){{0, 0, 1, 0}, {1, 0, 1, 1}, {0, 0, 1, 1}}));
  EXPECT_EQ(trace.lost.events, 1U);
}

TEST(LoadChrome, CountsWhatItCannotRead) {
  const Trace trace = loaded(R"([{"ph":"C","ts":0,"name":"heap","args":{"used":2,"note":"x"}},
    {"ph":"X","ts":"soon","dur":1}, {"ph":"X","ts":1e30,"dur":1}, {"ph":"P","ts":0}, 5, [{}]])");
  ASSERT_EQ(trace.counters.size(), 1U);
  EXPECT_EQ(trace.sites.at(trace.counters[0].site).name, "heap used");
  EXPECT_EQ(trace.lost.scopes, 2U);
  EXPECT_EQ(trace.lost.events, 4U);
}

}  // namespace
