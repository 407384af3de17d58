// Statistics and summarize watch the same random run on the same clock, and must agree.
#include <gtest/gtest.h>

#include <recfn/profiler.hpp>

#include <list>
#include <map>
#include <random>
#include <thread>
#include <tuple>

#include "observers/statistics/fake_time.hpp"

namespace statistics_tests {
namespace {

recfn::RecordFunction begin_one_of_six(std::uint64_t which) {
  switch (which % 6) {
    case 0:
      return RECFN_BEGIN("a");
    case 1:
      return RECFN_BEGIN_IN("other", "a");
    case 2:
      return RECFN_BEGIN_IN("db", "b", "key", 1);
    case 3:
      return RECFN_BEGIN("c");
    case 4:
      return RECFN_BEGIN_IN("unwanted", "hidden");
    default:
      return RECFN_DYNAMIC_BEGIN(std::string(1, static_cast<char>('c' + which / 6 % 3)));
  }
}

void run_at_random(std::uint64_t seed, unsigned percent_out_of_order) {
  std::mt19937_64 random(seed);
  std::list<recfn::RecordFunction> open;
  std::list<recfn::AsyncRecordFunction> pending;
  const std::size_t deepest = 2 + seed % 9;
  for (int steps = 600; steps > 0 || !open.empty(); --steps) {
    pass(1 + static_cast<std::int64_t>(random() % (std::uint64_t{1} << random() % 24)));
    if (random() % 10 == 0) {
      pending.push_back(RECFN_BEGIN_ASYNC("a"));
      if (pending.size() > 2) pending.pop_front();
    } else if (steps > 0 && open.size() < deepest && (open.empty() || random() % 2 == 0)) {
      open.push_back(begin_one_of_six(random()));
    } else if (!open.empty()) {
      const std::size_t back = random() % 100 < percent_out_of_order ? random() % open.size() : 0;
      open.erase(std::prev(open.end(), static_cast<std::ptrdiff_t>(back + 1)));
    }
  }
}

auto figures_of(const recfn::ScopeStats& row) {
  return std::make_tuple(row.name, row.category, row.async, row.estimated, row.calls, row.samples,
                         row.total.count(), row.sum.count(), row.self ? row.self->count() : -1,
                         row.min.count(), row.max.count(), row.quantile(0.5).count(),
                         row.quantile(0.99).count());
}

auto paths_of(const recfn::Summary& summary) {
  std::map<std::string, std::tuple<std::uint64_t, std::int64_t, std::int64_t>> paths;
  for (const recfn::CallNode& node : summary.tree) {
    paths[path_of(summary, node)] = {node.calls, node.total.count(), node.self->count()};
  }
  return paths;
}

void expect_agreement(unsigned percent_out_of_order, std::size_t max_paths) {
  for (std::uint64_t seed = 1; seed <= 60; ++seed) {
    SCOPED_TRACE(seed);
    recfn::StatisticsOptions options = on_fake_time();
    options.categories = {"default", "other", "db"};
    options.max_paths = max_paths;
    recfn::ProfilerOptions same;
    same.clock = options.clock;
    same.categories = options.categories;
    recfn::Statistics statistics(options);
    recfn::Profiler profiler(same);
    run_at_random(seed, percent_out_of_order);
    std::thread(run_at_random, seed + 1000, percent_out_of_order).join();

    const recfn::Summary live = statistics.stop();
    const recfn::Summary recorded = recfn::summarize(profiler.stop());
    ASSERT_GE(recorded.rows.size(), 4U);
    ASSERT_EQ(live.rows.size(), recorded.rows.size());
    std::uint64_t nested_calls = 0;
    for (std::size_t i = 0; i < live.rows.size(); ++i) {
      ASSERT_EQ(figures_of(live.rows[i]), figures_of(recorded.rows[i]));
      if (!live.rows[i].async) nested_calls += live.rows[i].calls;
    }
    EXPECT_EQ(live.dropped, 0U);
    EXPECT_EQ(live.duration, recorded.duration);

    std::uint64_t in_tree = 0;
    for (const recfn::CallNode& node : live.tree) in_tree += node.calls;
    EXPECT_EQ(in_tree + live.dropped_from_tree, nested_calls);
    if (max_paths > 1000) {
      ASSERT_EQ(paths_of(live), paths_of(recorded));
    } else {
      EXPECT_GT(live.dropped_from_tree, 0U);
      EXPECT_LE(live.tree.size(), 2 * max_paths);
    }
  }
}

TEST(Agreement, HoldsForRecursionDynamicNamesAndAsyncScopes) { expect_agreement(0, 10000); }
TEST(Agreement, HoldsWhenAFewGuardsEndOutOfOrder) { expect_agreement(5, 10000); }
TEST(Agreement, HoldsWhenMostGuardsEndOutOfOrder) { expect_agreement(90, 10000); }
TEST(Agreement, HoldsForRowsWhenTheTreeIsFull) { expect_agreement(10, 6); }

}  // namespace
}  // namespace statistics_tests
