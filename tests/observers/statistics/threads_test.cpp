// Statistics among threads that come and go, readers that do not wait, and forks.
#include <gtest/gtest.h>

#include <thread>
#include <vector>

#include "observers/statistics/fake_time.hpp"
#include "observers/statistics/late_sum.hpp"
#include "support/children.hpp"

namespace statistics_tests {
namespace {

void serve_one(int number) {
  RECFN_SCOPE("request");
  RECFN_DYNAMIC_SCOPE(number % 2 == 0 ? "even" : "odd");
}

TEST(StatisticsThreads, TwentyThousandShortThreadsFitInTheMemoryOfAFew) {
  recfn::StatisticsOptions options;
  options.memory_limit = 1 << 20;  // Enough for about forty threads that shared nothing.
  const recfn::Statistics statistics(options);
  const unsigned rounds = SANITIZED ? 250 : 5000;
  for (unsigned round = 0; round < rounds; ++round) {
    std::thread threads[4];
    for (int i = 0; i < 4; ++i) threads[i] = std::thread(serve_one, i);
    for (std::thread& thread : threads) thread.join();
  }
  const recfn::Summary summary = statistics.snapshot();
  EXPECT_EQ(row(summary, "request").calls, 4 * rounds);
  EXPECT_EQ(row(summary, "odd").calls, 2 * rounds);
  EXPECT_EQ(summary.dropped + summary.dropped_from_tree, 0U);
}

TEST(StatisticsThreads, ResetsUnderLoadCountEachCallOnce) {
  constexpr unsigned calls_each = 60000;
  recfn::Statistics statistics;
  std::atomic<int> running{3};
  std::thread threads[3];
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      for (unsigned i = 0; i < calls_each; ++i) serve_one(static_cast<int>(i));
      --running;
    });
  }
  std::uint64_t calls = 0;
  for (bool last = false; !last;) {
    last = running == 0;
    const recfn::ScopeStats requests = row(statistics.reset(), "request");
    calls += requests.calls;
    EXPECT_LE(requests.min, requests.max);
    EXPECT_FALSE(requests.estimated);
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(calls, 3 * calls_each);
}

TEST(StatisticsThreads, ALateCountIsSeenAtOnceAndNeverTakenBack) {
  constexpr int additions = 300'000;
  recfn::stats::LateSum late;
  recfn::stats::Cell<double> buckets[3];
  std::atomic<int> made{0};
  std::thread writer([&] {
    for (int i = 0; i < additions; made = ++i) late.add(buckets[i % 3], 1 + i % 3);
  });
  int wrong = 0;
  for (int before = 0; before < additions;) {
    before = made;
    const recfn::stats::LatestCount latest = late.latest();
    for (int bucket = 0; bucket < 3; ++bucket) {
      const double calls = latest.count_in(buckets[bucket]) / (1 + bucket);
      const int least = (before + 2 - bucket) / 3;
      const int most = (made + 3 - bucket) / 3;
      wrong += calls < least || calls > most;
    }
  }
  writer.join();
  EXPECT_EQ(wrong, 0);
}

TEST(StatisticsThreads, ThreadsThatRaceForNewNamesShareTheirRows) {
  const recfn::Statistics statistics;
  std::thread threads[4];
  for (std::thread& thread : threads) {
    thread = std::thread([] {
      for (int i = 0; i < 900; ++i) RECFN_DYNAMIC_BEGIN(std::to_string(i)).end();
    });
  }
  for (std::thread& thread : threads) thread.join();
  const recfn::Summary summary = statistics.snapshot();
  ASSERT_EQ(summary.rows.size(), 900U);
  for (const recfn::ScopeStats& each : summary.rows) EXPECT_EQ(each.calls, 4U);
}

TEST(StatisticsThreads, AnAsyncScopeCountsWhereverItEnds) {
  const recfn::Statistics statistics(on_fake_time());
  recfn::AsyncRecordFunction fetch = RECFN_DYNAMIC_BEGIN_ASYNC(std::string("fetch"));
  pass(40);
  std::thread([&] { fetch.end(); }).join();
  const recfn::ScopeStats stats = row(statistics.snapshot(), "fetch");
  EXPECT_TRUE(stats.async);
  EXPECT_EQ(stats.total.count(), 40);
  EXPECT_FALSE(stats.self.has_value());
}

#ifndef _WIN32
TEST(StatisticsThreads, AChildForkedUnderLoadHasOnlyItsOwnCalls) {
  if (SANITIZED) GTEST_SKIP() << "a sanitizer's own locks may stay held in a forked child";
  recfn::Statistics statistics;
  std::atomic<bool> done{false};
  std::thread load([&] {
    for (int i = 0; !done; ++i) {
      serve_one(i);
      if (i % 16 == 0) statistics.snapshot();
    }
  });
  for (int i = 0; i < 50; ++i) {
    recfn::RecordFunction around = RECFN_BEGIN("around the fork");
    const pid_t child = ::fork();
    if (child == 0) {
      serve_one(0);
      around.end();
      const recfn::Summary own = statistics.stop();
      ::_exit(own.rows.size() == 2 && row(own, "request").calls == 1 && own.tree.size() == 2 ? 0
                                                                                             : 1);
    }
    EXPECT_TRUE(finish_child(child));
  }
  done = true;
  load.join();
  EXPECT_EQ(row(statistics.snapshot(), "around the fork").calls, 50U);
}
#endif

}  // namespace
}  // namespace statistics_tests
