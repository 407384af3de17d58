// The rules in summary.hpp, by example and against a slow, plain reading of them.
#include <gtest/gtest.h>
#include <recfn/summary.hpp>

#include <algorithm>
#include <map>

#include "model/traces.hpp"

namespace {

using namespace std::chrono_literals;
using namespace traces;
using recfn::ScopeStats;
using recfn::summarize;
using recfn::Summary;

TEST(Summarize, GivesARowForEachNameByDescendingTotal) {
  const Summary summary = summarize(small_run());
  ASSERT_EQ(summary.rows.size(), 3U);
  EXPECT_EQ(summary.rows[0].name, "main");
  EXPECT_EQ(summary.rows[0].self, 6ms);
  const ScopeStats& parse = summary.rows[1];
  EXPECT_EQ(summary.find("parse"), &parse);
  EXPECT_EQ(parse.calls, 2U);
  EXPECT_EQ(parse.total, 4ms);
  EXPECT_EQ(parse.self, 3500us);
  EXPECT_EQ(parse.mean(), 2ms);
  EXPECT_EQ(parse.quantile(0), 1ms);
  EXPECT_EQ(parse.quantile(1), 3ms);
  EXPECT_FALSE(parse.estimated);
  EXPECT_EQ(summary.find("lex")->quantile(0.5), 500us);
  EXPECT_EQ(summary.find("missing"), nullptr);
  EXPECT_EQ(summary.overhead, 80ns);
}

TEST(Summarize, RecursionCountsEveryCallButItsTimeOnce) {
  Trace trace;
  const std::uint32_t between = add_scope(trace, "g", 10, 90, add_scope(trace, "f", 0, 100));
  add_scope(trace, "f", 20, 70, between);
  add_scope(trace, "f", 100, 110);
  const ScopeStats f = *summarize(trace).find("f");
  EXPECT_EQ(f.calls, 3U);
  EXPECT_EQ(f.total, 110ns);
  EXPECT_EQ(f.sum, 160ns);
  EXPECT_EQ(f.self, 80ns);
}

TEST(Summarize, AParentIsChargedOnlyThePartOfAChildThatOverlapsIt) {
  Trace trace;
  add_scope(trace, "child", 30, 500, add_scope(trace, "parent", 0, 100));
  const Summary summary = summarize(trace);
  EXPECT_EQ(summary.find("parent")->self, 30ns);
  EXPECT_EQ(summary.find("child")->total, 470ns);
}

TEST(Summarize, AnUnfinishedScopeCountsWithItsTimeSoFar) {
  Trace trace = small_run();
  trace.threads[0].scopes[0].unfinished = true;
  const Summary summary = summarize(trace);
  EXPECT_EQ(summary.find("main")->unfinished, 1U);
  EXPECT_EQ(summary.find("main")->total, 10ms);
  EXPECT_EQ(summary.find("parse")->unfinished, 0U);
}

TEST(Summarize, AsyncScopesHaveTheirOwnRowsAndNoSelfTime) {
  Trace trace;
  add_scope(trace, "fetch", 0, 10);
  trace.async_scopes = {{0ns, 50ns, 0, 0, 0}, {10ns, 30ns, 0, 0, 0}};
  const Summary summary = summarize(trace);
  ASSERT_EQ(summary.rows.size(), 2U);
  EXPECT_TRUE(summary.rows[0].async);
  EXPECT_EQ(summary.rows[0].total, 80ns);
  EXPECT_FALSE(summary.rows[0].self.has_value());
  EXPECT_EQ(summary.rows[1].self, 10ns);
  EXPECT_EQ(summary.tree.size(), 1U);
}

TEST(Summarize, SampledTreesGiveWeightedEstimates) {
  Trace trace = small_run();
  for (Trace::Scope& scope : trace.threads[0].scopes) scope.weight = 10;
  const Summary summary = summarize(trace);
  const ScopeStats& parse = *summary.find("parse");
  EXPECT_TRUE(parse.estimated);
  EXPECT_EQ(parse.calls, 20U);
  EXPECT_EQ(parse.samples, 2U);
  EXPECT_EQ(parse.sampling_rate, 0.1);
  EXPECT_EQ(parse.self, 35ms);
  EXPECT_EQ(parse.max, 3ms);
  EXPECT_EQ(parse.histogram.count(), 20);
  EXPECT_TRUE(summary.tree.at(1).estimated);
}

TEST(Summarize, HiddenParentsLeaveOutSelfTimeAndTheTree) {
  Trace trace = small_run();
  trace.parents_hidden = true;
  const Summary summary = summarize(trace);
  EXPECT_FALSE(summary.find("parse")->self.has_value());
  EXPECT_EQ(summary.find("parse")->total, 4ms);
  EXPECT_TRUE(summary.tree.empty());
}

TEST(Summarize, KeepsACategoryOnlyIfAllSitesAgree) {
  Trace trace = small_run();
  for (Trace::Site& site : trace.sites) site.category = "db";
  trace.sites[2].category = "net";
  EXPECT_EQ(summarize(trace).find("main")->category, "db");
  EXPECT_EQ(summarize(trace).find("parse")->category, "");
}

TEST(Summarize, GroupsByThread) {
  Trace trace;
  add_scope(trace, "work", 0, 30);
  add_thread(trace, "helper");
  add_scope(trace, "work", 10, 20);
  last_scope(trace).site = 0;
  EXPECT_EQ(summarize(trace).find("work")->total, 40ns);

  recfn::SummaryOptions options;
  options.group_by_thread = true;
  const Summary summary = summarize(trace, options);
  ASSERT_EQ(summary.rows.size(), 2U);
  EXPECT_EQ(summary.rows[0].thread, "main (100)");
  EXPECT_EQ(summary.rows[1].thread, "helper (101)");
  EXPECT_EQ(summary.tree.at(1).thread, "helper (101)");
}

TEST(Summarize, GroupsByInputsButNotByOutputs) {
  Trace trace;
  std::int64_t now = 0;
  for (const std::int64_t rows : {2, 2, 8}) {
    add_scope(trace, "gemm", now, now + 10);
    now += 10;
    set_arguments(trace, {{{"shape", std::vector<std::int64_t>{rows, 4}},
                           {"mode", std::string("a\"b")},
                           {"scale", 0.1}},
                          {{"ended", now}}});
  }
  recfn::SummaryOptions options;
  options.group_by_inputs = true;
  const Summary summary = summarize(trace, options);
  ASSERT_EQ(summary.rows.size(), 2U);
  EXPECT_EQ(summary.rows[0].inputs, "shape=[2, 4], mode=\"a\\\"b\", scale=0.1");
  EXPECT_EQ(summary.rows[0].calls, 2U);
}

TEST(Summarize, TakesATreeOfAnyDepth) {
  Trace trace;
  constexpr std::int64_t depth = 100'000;
  std::uint32_t parent = Trace::none;
  for (std::int64_t i = 0; i < depth; ++i) parent = add_scope(trace, "f", i, 2 * depth - i, parent);
  const Summary summary = summarize(trace);
  EXPECT_EQ(summary.tree.size(), static_cast<std::size_t>(depth));
  EXPECT_EQ(summary.find("f")->total.count(), 2 * depth);
}

struct Plain {
  std::vector<nanoseconds> durations;
  nanoseconds total{};
  nanoseconds self{};
};

/// By name, and by path for the tree.
struct PlainSummary {
  std::map<std::string, Plain> rows;
  std::map<std::string, Plain> paths;
};

PlainSummary summarize_plainly(const Trace& trace) {
  PlainSummary result;
  const auto name = [&](const Trace::Scope& scope) { return trace.sites[scope.site].name; };
  for (const Trace::Thread& thread : trace.threads) {
    std::vector<std::string> paths;
    for (const Trace::Scope& scope : thread.scopes) {
      nanoseconds self = scope.duration;
      bool outermost = true;
      for (const Trace::Scope& other : thread.scopes) {
        if (other.parent == paths.size()) self -= std::min(other.end(), scope.end()) - other.begin;
        outermost &= !(&other < &scope && other.end() > scope.begin && name(other) == name(scope));
      }
      paths.push_back((scope.parent == Trace::none ? "" : paths[scope.parent]) + name(scope));
      for (Plain* plain : {&result.rows[name(scope)], &result.paths[paths.back()]}) {
        plain->durations.push_back(scope.duration);
        plain->self += self;
      }
      if (outermost) result.rows[name(scope)].total += scope.duration;
      result.paths[paths.back()].total += scope.duration;
    }
  }
  return result;
}

TEST(Summarize, AgreesWithAPlainReadingOfTheRulesOnRandomRuns) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    SCOPED_TRACE(seed);
    const Trace trace = random_run(seed, 400);
    const Summary summary = summarize(trace);
    PlainSummary plain = summarize_plainly(trace);

    ASSERT_EQ(summary.rows.size(), plain.rows.size());
    for (const ScopeStats& row : summary.rows) {
      Plain& truth = plain.rows[row.name];
      std::sort(truth.durations.begin(), truth.durations.end());
      ASSERT_EQ(row.calls, truth.durations.size());
      EXPECT_EQ(row.total, truth.total);
      EXPECT_EQ(row.self, truth.self);
      EXPECT_EQ(row.min, truth.durations.front());
      EXPECT_EQ(row.max, truth.durations.back());
      for (std::size_t percent = 1; percent < 100; ++percent) {
        const nanoseconds exact = truth.durations[(percent * row.calls + 99) / 100 - 1];
        const nanoseconds error = row.quantile(static_cast<double>(percent) / 100) - exact;
        ASSERT_LE(std::chrono::abs(error), exact / 100) << percent;
      }
    }

    ASSERT_EQ(summary.tree.size(), plain.paths.size());
    std::vector<std::string> paths;
    for (const recfn::CallNode& node : summary.tree) {
      paths.push_back((node.parent == Trace::none ? "" : paths.at(node.parent)) + node.name);
      const Plain& truth = plain.paths[paths.back()];
      ASSERT_EQ(node.calls, truth.durations.size());
      ASSERT_EQ(node.total, truth.total);
      ASSERT_EQ(node.self, truth.self);
    }
  }
}

TEST(Summarize, CountsEveryScopeOfANonsenseTraceAndGivesNoNegativeTime) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    const Trace trace = nonsense(seed);
    std::uint64_t samples = 0;
    for (const ScopeStats& row : summarize(trace, {seed % 2 == 0, seed % 3 == 0}).rows) {
      samples += row.samples;
      ASSERT_GE(std::min({row.min, row.total, row.mean(), row.self.value_or(0ns)}), 0ns) << seed;
      ASSERT_LE(row.total, row.sum) << seed;
    }
    ASSERT_EQ(samples, trace.size()) << seed;
  }
}

}  // namespace
