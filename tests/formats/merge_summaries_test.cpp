#include <gtest/gtest.h>
#include <recfn/export.hpp>

#include <algorithm>
#include <cmath>

#include "formats/summaries.hpp"

namespace merge_tests {
namespace {

using recfn::Summary;
using summaries::run_of;

TEST(MergeSummaries, GivesWhatOneTraceOfAllThreadsGives) {
  const recfn::Trace whole = traces::random_run(3, 200);
  ASSERT_GT(whole.threads.size(), 1U);
  std::vector<Summary> parts;
  for (const recfn::Trace::Thread& thread : whole.threads) {
    recfn::Trace part = whole;
    part.threads = {thread};
    if (!parts.empty()) part.async_scopes.clear();
    parts.push_back(summarize(part));
  }
  const Summary merged = merge(parts);
  EXPECT_EQ(to_csv(merged), to_csv(summarize(whole)));
  const recfn::TableOptions tree{recfn::SortBy::name, 0, true};
  EXPECT_EQ(to_csv(merged, tree), to_csv(summarize(whole), tree));
}

TEST(MergeSummaries, KeepsQuantilesWithinOnePercent) {
  std::mt19937 random(1);
  std::vector<std::int64_t> all;
  std::vector<Summary> parts;
  for (int part = 0; part < 4; ++part) {
    std::vector<summaries::Calls> calls;
    for (int i = 0; i < 250; ++i) {
      all.push_back(static_cast<std::int64_t>(500 + random() % (10'000U << (3 * part))));
      calls.push_back({"step", 1, all.back()});
    }
    parts.push_back(run_of(calls));
  }
  std::sort(all.begin(), all.end());
  const Summary merged = merge(parts);
  for (const std::size_t rank : {10U, 250U, 500U, 900U, 990U, 999U}) {
    const auto truth = static_cast<double>(all[rank - 1]);
    const auto found = merged.rows.at(0).quantile(static_cast<double>(rank) / 1000).count();
    EXPECT_NEAR(static_cast<double>(found), truth, truth / 100) << rank;
  }
}

TEST(MergeSummaries, NamesFunctionsThatNeverMetInOneProcess) {
  const Summary audio = run_of({{"update", 2, 1000, "void Audio::update()", 10}});
  const Summary video = run_of({{"update", 1, 500, "void Video::update()", 20}});
  ASSERT_EQ(audio.rows[0].name, video.rows[0].name);
  const Summary merged = merge(std::vector{merge(std::vector{audio, video}), audio});
  ASSERT_EQ(merged.rows.size(), 2U);
  EXPECT_EQ(merged.rows[0].name, "Audio::update");
  EXPECT_EQ(merged.rows[0].calls, 4U);
  ASSERT_EQ(merged.tree.size(), 2U);
  EXPECT_EQ(merged.tree[1].name, "Video::update");
  EXPECT_EQ(merged.find("update")->calls, 5U);
}

TEST(MergeSummaries, JoinsGivenNamesUnlessGroupedBySite) {
  const std::vector parts{run_of({{"io", 1, 10, "", 9}}), run_of({{"io", 1, 10, "", 4}})};
  const Summary merged = merge(parts);
  ASSERT_EQ(merged.rows.size(), 1U);
  EXPECT_EQ(merged.rows[0].line, 4U);
  EXPECT_EQ(merged.tree.at(0).line, 4U);
  const Summary by_site = merge(parts, {false, true});
  EXPECT_EQ(by_site.rows.size(), 2U);
  EXPECT_EQ(merge(std::vector{by_site, parts[0]}).rows.size(), 2U);
}

TEST(MergeSummaries, KeepsProcessesApartEvenWithOneId) {
  Summary part = run_of({{"step"}});
  part.process = "app (7)";
  const Summary merged = merge(std::vector{part, part, run_of({{"step"}})}, {true});
  ASSERT_EQ(merged.rows.size(), 3U);
  EXPECT_EQ(merged.rows[0].thread, "app (7)");
  EXPECT_EQ(merged.rows[1].thread, "app (7) #2");
  EXPECT_EQ(merged.tree.at(2).thread, "process 3");
  EXPECT_EQ(merge(std::vector{merged}, {true}).rows.at(1).thread, "app (7) #2");
}

TEST(MergeSummaries, CountsLossesAndCallsThatHadNoTree) {
  Summary flat = run_of({{"step", 3}});
  flat.tree.clear();
  flat.dropped = 2;
  const Summary merged = merge(std::vector{flat, run_of({{"step"}}), flat});
  EXPECT_EQ(merged.dropped, 4U);
  EXPECT_EQ(merged.dropped_from_tree, 6U);
}

TEST(Summarize, GroupsAMergedTraceByProcess) {
  recfn::Trace trace;
  trace.processes = {{7, "app"}, {7, "app"}};
  for (const std::uint32_t process : {0U, 0U, 1U}) {
    traces::add_thread(trace, "worker");
    trace.threads.back().process = process;
    traces::add_scope(trace, "step", 0, 10);
  }
  const Summary summary = summarize(trace, {false, false, false, true});
  ASSERT_EQ(summary.rows.size(), 2U);
  EXPECT_EQ(summary.rows[0].calls, 2U);
  EXPECT_EQ(summary.rows[1].thread, "app (7) #2");
  EXPECT_EQ(summarize(trace, {true, false, false, true}).rows.at(0).thread,
            "app (7) #2 / worker (102)");
}

}  // namespace
}  // namespace merge_tests
