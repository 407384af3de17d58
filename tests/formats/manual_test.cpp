// The code that docs/export.md shows.
#include <gtest/gtest.h>
#include <recfn/export.hpp>

#include "model/traces.hpp"

namespace {

using namespace std::chrono_literals;

TEST(Manual, WalksATrace) {
  const recfn::Trace trace = traces::small_run();

  std::vector<std::string> slow;
  for (const recfn::Trace::Thread& thread : trace.threads) {
    for (const recfn::Trace::Scope& scope : thread.scopes) {
      if (scope.duration > 2ms) slow.push_back(trace.sites[scope.site].name);
    }
  }

  EXPECT_EQ(slow, (std::vector<std::string>{"main", "parse"}));
}

TEST(Manual, SummarisesAndPrints) {
  const recfn::Trace trace = traces::small_run();

  const recfn::Summary summary = recfn::summarize(trace);
  const std::chrono::nanoseconds tail = summary.find("parse")->quantile(0.99);

  recfn::TableOptions options;
  options.sort_by = recfn::SortBy::self;
  options.limit = 20;
  const std::string table = recfn::to_table(summary, options);

  EXPECT_EQ(tail, 3ms);
  EXPECT_LT(table.find("parse"), table.find("lex"));
}

}  // namespace
