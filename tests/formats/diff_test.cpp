#include <gtest/gtest.h>
#include <recfn/diff_export.hpp>

#include "formats/summaries.hpp"

namespace diff_tests {
namespace {

using recfn::Cause;
using recfn::Diff;
using recfn::Summary;
using summaries::mentions;
using summaries::run_of;

TEST(Diff, RanksByTimeAndTellsMoreCallsFromSlowerOnes) {
  const Diff changes =
      diff(run_of({{"often", 2}, {"slow", 2}, {"gone", 5}, {"same"}, {"both"}}),
           run_of({{"often", 9}, {"slow", 2, 4000}, {"new", 4}, {"same"}, {"both", 2, 2000}}));
  const std::pair<std::string, Cause> expected[] = {{"often", Cause::more_calls},
                                                    {"slow", Cause::slower_calls},
                                                    {"gone", Cause::vanished},
                                                    {"new", Cause::appeared},
                                                    {"both", Cause::more_and_slower_calls},
                                                    {"same", Cause::unchanged}};
  ASSERT_EQ(changes.rows.size(), 6U);
  for (std::size_t i = 0; i < 6; ++i)
    EXPECT_EQ(std::pair(changes.rows[i].name, changes.rows[i].cause), expected[i]);
  EXPECT_EQ(changes.rows[2].change().count(), -5000);
  EXPECT_EQ(changes.rows[1].after.p99.count(), 4000);
  EXPECT_PRED2(mentions, to_table(changes), "cannot separate a small change from noise");
  EXPECT_PRED2(mentions, to_table(changes, {2}), "4 more rows not shown");
}

TEST(Diff, TellsNoiseFromChangeWithSeveralRuns) {
  std::vector<Summary> before;
  std::vector<Summary> after;
  for (const std::int64_t jitter : {-100, 0, 100}) {
    before.push_back(run_of({{"real", 1, 1000 + jitter}, {"chance", 1, 1000 + jitter}}));
    after.push_back(run_of({{"real", 1, 1300 + jitter}, {"chance", 1, 1200 + jitter}}));
  }
  const Diff changes = diff(before, after);
  // 2.776 * 100 * sqrt(2 / 3), at four degrees of freedom.
  EXPECT_EQ(changes.rows.at(0).noise.value().count(), 227);
  EXPECT_FALSE(changes.rows[0].within_noise());
  EXPECT_TRUE(changes.rows.at(1).within_noise());
  EXPECT_EQ(changes.tree.at(0).after.count(), 1300);
  EXPECT_PRED2(mentions, to_table(changes), "within noise");
  EXPECT_THROW(diff(before, {}), std::invalid_argument);
}

TEST(Diff, DoesNotTakeTheErrorOfAnEstimateForACause) {
  const auto sampled = [](int calls, std::int64_t each, bool muted = false) {
    Summary run = run_of({{"hot", calls, each}});
    run.rows[0].estimated = true;
    run.rows[0].samples = 100;
    run.rows[0].muted = muted;
    return run;
  };
  EXPECT_EQ(diff(sampled(1000, 1000), sampled(1200, 900)).rows.at(0).cause, Cause::faster_calls);
  EXPECT_EQ(diff(sampled(1000, 1000), sampled(2000, 1000)).rows.at(0).cause, Cause::more_calls);
  const Diff muted = diff(sampled(1000, 1000), sampled(2000, 1000, true));
  EXPECT_PRED2(mentions, to_table(muted), "unknown: muted");
  EXPECT_PRED2(mentions, to_table(muted), "~1000 -> 2000");
  EXPECT_PRED2(mentions, to_json(muted), "\"unknown\"");
}

TEST(Diff, FollowsAFunctionThatMovedAndKeepsAnotherApart) {
  const Summary before = run_of({{"update", 1, 1000, "void Audio::update()", 10}});
  const Diff changes = diff(before, run_of({{"update", 1, 9000, "void Audio::update()", 15},
                                            {"update", 1, 1000, "void Video::update()", 10}}));
  ASSERT_EQ(changes.rows.size(), 2U);
  EXPECT_EQ(changes.rows[0].name, "Audio::update");
  EXPECT_EQ(changes.rows[0].cause, Cause::slower_calls);
  EXPECT_EQ(changes.rows[1].cause, Cause::appeared);
  EXPECT_EQ(changes.tree.size(), 2U);

  Summary without_places = run_of({{"update"}});
  without_places.rows[0].file.clear();
  EXPECT_EQ(diff(without_places, before).rows.size(), 1U);
}

TEST(Diff, KeepsNamesAsTextInEveryFormat) {
  const Diff changes = diff(Summary(), run_of({{"<b>\"|`x`\n\x1b"}}));
  EXPECT_PRED2(mentions, to_table(changes), R"(<b>"|`x`\x0a\x1b)");
  EXPECT_PRED2(mentions, to_markdown(changes), R"(| `` <b>"\|`x`\x0a\x1b `` | new |)");
  EXPECT_PRED2(mentions, to_html(changes), "title=\"&#60;b&#62;&#34;|");
  EXPECT_FALSE(mentions(to_html(changes), "<b>"));
  EXPECT_PRED2(mentions, to_json(changes), R"("name":"<b>\"|`x`)");
}

TEST(Diff, MarkdownFitsAPullRequest) {
  std::vector<summaries::Calls> calls(1000);
  for (std::size_t i = 0; i < calls.size(); ++i)
    calls[i].name = std::string(80, 'n') + std::to_string(i);
  const std::string text = to_markdown(diff(Summary(), run_of(calls)));
  EXPECT_LT(text.size(), 65'536U);
  EXPECT_PRED2(mentions, text, "more rows not shown");
}

TEST(Diff, FlameGraphHasABoxForWhatVanished) {
  const std::string page = to_html(diff(run_of({{"gone", 3}}), run_of({{"new"}})));
  EXPECT_PRED2(mentions, page, "left:0.0000000%;width:75.0000000%;top:24px;--tint:rgba(40,");
  EXPECT_PRED2(mentions, page, "left:75.0000000%;width:25.0000000%;top:24px;--tint:rgba(235,");
}

}  // namespace
}  // namespace diff_tests
