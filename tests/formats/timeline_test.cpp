// The layout that both timeline formats share.
#include "formats/timeline.hpp"

#include <gtest/gtest.h>

#include <map>
#include <set>

#include "model/traces.hpp"

namespace {

using namespace traces;
using recfn::formats::Slice;
using recfn::formats::ThreadLayout;
using recfn::formats::Timeline;

/// Fails unless slices nest and no two edges share a time. Returns each scope's depth.
std::vector<std::size_t> drawn_depths(const ThreadLayout& layout) {
  std::vector<std::size_t> depths(layout.size);
  std::vector<Slice> open;
  std::set<std::int64_t> edges;
  for (std::size_t position = 0; position < depths.size(); ++position) {
    const Slice slice = layout.slice(layout.scope_at(position));
    while (!open.empty() && open.back().end < slice.begin) open.pop_back();
    EXPECT_TRUE(0 <= slice.begin && slice.begin < slice.end);
    EXPECT_TRUE(open.empty() || (open.back().begin < slice.begin && slice.end < open.back().end));
    edges.insert({slice.begin, slice.end});
    depths[layout.scope_at(position)] = open.size();
    open.push_back(slice);
  }
  EXPECT_EQ(edges.size(), 2 * depths.size());
  return depths;
}

/// Fails unless every arrow has both ends and points forwards.
std::size_t drawn_arrows(const Timeline& timeline) {
  std::map<std::uint32_t, std::int64_t> times[2];
  for (const ThreadLayout& layout : timeline.threads) {
    for (const auto& end : layout.arrow_ends) {
      times[end.arrives ? 1 : 0][end.flow] = layout.slice(end.scope).begin;
    }
  }
  EXPECT_EQ(times[0].size(), times[1].size());
  for (const auto& [flow, time] : times[0]) EXPECT_LT(time, times[1].at(flow));
  return times[0].size();
}

TEST(Timeline, LeavesTimesAloneWhenNothingTies) {
  const Trace trace = small_run();
  const Timeline timeline(trace);
  for (std::uint32_t i = 0; i < trace.size(); ++i) {
    EXPECT_EQ(timeline.threads[0].slice(i).begin, trace.threads[0].scopes[i].begin.count());
    EXPECT_EQ(timeline.threads[0].slice(i).end, trace.threads[0].scopes[i].end().count());
    EXPECT_FALSE(timeline.threads[0].slice(i).stretched);
  }
}

TEST(Timeline, StretchesAncestorsAroundAChildThatOutlastsThem) {
  Trace trace;
  add_scope(trace, "c", 20, 500, add_scope(trace, "b", 10, 50, add_scope(trace, "a", 0, 100)));
  const Timeline timeline(trace);
  const ThreadLayout& layout = timeline.threads[0];
  EXPECT_EQ(layout.slice(2).end, 500);
  EXPECT_EQ(layout.slice(0).end, 502);
  EXPECT_TRUE(layout.slice(0).stretched && layout.slice(1).stretched);
  EXPECT_FALSE(layout.slice(2).stretched);
}

TEST(Timeline, NestsByTimeWhatCameUnorderedAndWithoutParents) {
  Trace trace;
  add_scope(trace, "inner", 10, 20);
  add_scope(trace, "outer", 0, 30);
  const Timeline timeline(trace);
  const ThreadLayout& layout = timeline.threads[0];
  EXPECT_EQ(drawn_depths(layout), (std::vector<std::size_t>{1, 0}));
  EXPECT_EQ(layout.slice(0).begin, 10);
}

TEST(Timeline, KeepsEveryDepthOfARandomRun) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    const Trace trace = random_run(seed, 500);
    const Timeline timeline(trace);
    for (std::size_t thread = 0; thread < trace.threads.size(); ++thread) {
      const std::vector<std::size_t> depths = drawn_depths(timeline.threads[thread]);
      for (std::size_t i = 0; i < depths.size(); ++i) {
        ASSERT_EQ(depths[i], trace.threads[thread].scopes[i].depth) << seed;
      }
    }
    EXPECT_GT(drawn_arrows(timeline), 50U);
  }
}

TEST(Timeline, KeepsAChainOfArrowsOnAStalledClock) {
  Trace trace;
  constexpr std::uint32_t threads = 20'000;
  for (std::uint32_t i = 0; i < threads; ++i) {
    add_thread(trace, "worker");
    add_scope(trace, "submit", 7, 7, add_scope(trace, "task", 7, 7));
    if (i != 0) trace.flows.push_back({i, 1, i - 1, 0});
  }
  EXPECT_EQ(drawn_arrows(Timeline(trace)), threads - 1);
}

TEST(Timeline, MakesEvenNonsenseNestOnDistinctThreads) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    const Trace trace = nonsense(seed);
    const Timeline timeline(trace);
    std::set<std::uint32_t> tids;
    for (const ThreadLayout& layout : timeline.threads) {
      drawn_depths(layout);
      EXPECT_TRUE(layout.tid > 0 && layout.tid < 1U << 31 && tids.insert(layout.tid).second);
    }
    drawn_arrows(timeline);
  }
}

}  // namespace
