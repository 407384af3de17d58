// Rows for guards that are named after their functions, from Statistics and from a trace alike.
#include <gtest/gtest.h>

#include <recfn/export.hpp>
#include <recfn/profiler.hpp>
#include <recfn/runtime_site.hpp>

#include <functional>
#include <random>
#include <set>

#include "observers/statistics/fake_time.hpp"

namespace statistics_tests {
namespace game {

struct Audio {
  static void update() {
    RECFN_FUNCTION();
    pass(10);
  }
};

struct Physics {
  static void update() {
    RECFN_FUNCTION();
    pass(100);
    Audio::update();
  }
};

template <class Item>
struct Pool {
  static void grow() { RECFN_FUNCTION(); }
  static void shrink() { RECFN_SCOPE(__PRETTY_FUNCTION__); }
};

template <int Size>
void fill() {
  RECFN_SCOPE(__func__, "size", Size);
}

void load(int) { RECFN_FUNCTION(); }
void load(double) { RECFN_FUNCTION(); }
void store(int) { const auto scope = RECFN_BEGIN(__PRETTY_FUNCTION__); }
void alone() { RECFN_FUNCTION(); }

constexpr std::uint32_t line_of_step = __LINE__ + 1;
void first_step() { RECFN_SCOPE("step"); }
void second_step() { RECFN_SCOPE("step"); }

}  // namespace game
namespace {

using Names = std::set<std::string>;

Names names_in(const recfn::Summary& summary) {
  Names names;
  for (const recfn::ScopeStats& each : summary.rows) names.insert(each.name);
  return names;
}

// Also checks that a trace gives the same rows.
recfn::Summary summary_of(const std::function<void()>& run, bool by_site = false) {
  recfn::StatisticsOptions options = on_fake_time();
  options.group_by_site = by_site;
  recfn::ProfilerOptions traced;
  traced.clock = fake_clock;
  recfn::Statistics statistics(options);
  recfn::Profiler profiler(traced);
  run();
  recfn::Summary summary = statistics.stop();
  EXPECT_EQ(recfn::to_csv(summary),
            recfn::to_csv(recfn::summarize(profiler.stop(), {false, false, by_site})));
  return summary;
}

TEST(Names, ARowShowsAsMuchAsTellsItApart) {
  const recfn::Summary summary = summary_of([] {
    game::Physics::update();
    game::Pool<int>::grow(), game::Pool<char>::grow();
    game::fill<1>(), game::fill<2>();
    game::load(1), game::load(1.0);
    game::alone();
  });
  EXPECT_EQ(names_in(summary),
            (Names{"Physics::update", "Audio::update", "Pool<int>::grow", "Pool<char>::grow",
                   "fill<1>", "fill<2>", "load(int)", "load(double)", "alone"}));
}

TEST(Names, ALambdaIsNamedByItsPlace) {
  const std::string name = "lambda at names_test.cpp:" + std::to_string(__LINE__ + 1);
  const recfn::Summary summary = summary_of([] { RECFN_FUNCTION(); });  // NOLINT(bugprone-lambda-*)
  EXPECT_EQ(names_in(summary), Names{name});
  EXPECT_NE(summary.find("operator()"), nullptr);
}

TEST(Names, ASignatureThatIsGivenAsTheNameIsKeptWhole) {
  const recfn::Summary summary =
      summary_of([] { game::Pool<int>::shrink(), game::Pool<char>::shrink(), game::store(1); });
  EXPECT_EQ(summary.rows.size(), 3U);
  EXPECT_EQ(names_in(summary).count("void statistics_tests::game::store(int)"), 1U);
}

TEST(Names, AShortNameFindsTheSumAndALongerOneItsRow) {
  const recfn::Summary summary =
      summary_of([] { game::Physics::update(), game::Audio::update(), game::alone(); });
  EXPECT_EQ(row(summary, "update").calls, 3U);
  EXPECT_EQ(row(summary, "update").total.count(), 120) << "the nested call counts once";
  EXPECT_EQ(row(summary, "update").sum.count(), 130);
  EXPECT_EQ(row(summary, "Audio::update").total.count(), 20);
  EXPECT_EQ(row(summary, "game::Physics::update").total.count(), 110);
  EXPECT_EQ(row(summary, "game::alone").name, "alone");
  EXPECT_EQ(summary.find("Video::update"), nullptr);
}

TEST(Names, ALongerNameFindsTheSumIfItFitsAllOfIt) {
  const recfn::Summary summary =
      summary_of([] { game::Pool<int>::grow(), game::Pool<char>::grow(); });
  EXPECT_EQ(row(summary, "Pool::grow").calls, 2U);
}

TEST(Names, ASeriesKeepsTheNameThatItFirstHad) {
  const recfn::Statistics statistics(on_fake_time());
  const auto has_count = [&](const std::string& scope, int calls) {
    const std::string line =
        "_count{scope=\"" + scope + R"(",category="default"} )" + std::to_string(calls) + "\n";
    return recfn::to_prometheus(statistics.snapshot()).find(line) != std::string::npos;
  };
  game::load(1), game::load(1);
  EXPECT_TRUE(has_count("load", 2));
  game::load(1.0);
  EXPECT_TRUE(has_count("load", 2) && has_count("load(double)", 1));
  EXPECT_EQ(names_in(statistics.snapshot()), (Names{"load(int)", "load(double)"}));
}

TEST(Names, AFunctionInAHeaderIsOneRowByWhateverPathItWasIncluded) {
  const recfn::Summary summary = summary_of([] {
    for (const char* file : {"a/../inc/u.h", "b/c/../.././inc/u.h", "inc/u.h"}) {
      recfn::RuntimeSite(recfn::RuntimeSite::FunctionName{"helper", "int helper()"}, "default",
                         file, 2)
          .begin()
          .end();
    }
  });
  EXPECT_EQ(names_in(summary), Names{"helper"});
}

TEST(Names, FiltersTakeEitherForm) {
  const auto taken_by = [](const char* pattern) {
    recfn::StatisticsOptions options = on_fake_time();
    options.names = {pattern};
    recfn::Statistics statistics(options);
    game::Physics::update(), game::Pool<int>::grow(), game::Pool<char>::grow();
    return statistics.stop().rows.size();
  };
  for (const auto& [pattern, rows] : {std::pair("update", 2U),
                                      {"Audio::update", 1U},
                                      {"game::Audio::*", 1U},
                                      {"Pool::grow", 2U},
                                      {"Pool<int>::grow", 1U},
                                      {"P*", 0U},
                                      {"static*::*", 0U},
                                      {"*.*", 0U}}) {
    EXPECT_EQ(taken_by(pattern), rows) << pattern;
  }
}

TEST(Names, AGivenNameIsOneRowUnlessGroupedBySite) {
  const auto run = [] { game::second_step(), game::first_step(); };
  const recfn::Summary shared = summary_of(run);
  ASSERT_EQ(shared.rows.size(), 1U);
  EXPECT_EQ(shared.rows[0].line, game::line_of_step);
  EXPECT_EQ(shared.rows[0].function, "first_step");
  const std::string place = "names_test.cpp:" + std::to_string(game::line_of_step);
  recfn::TableOptions with_locations;
  with_locations.locations = true;
  EXPECT_EQ(recfn::to_table(shared).find(place), std::string::npos);
  EXPECT_NE(recfn::to_table(shared, with_locations).find(place), std::string::npos);

  const recfn::Summary split = summary_of(run, true);
  EXPECT_EQ(split.rows.size(), 2U);
  EXPECT_EQ(row(split, "step").calls, 2U);
  EXPECT_NE(recfn::to_table(split).find(place), std::string::npos);
}

struct Function {
  std::string name;
  std::string signature;
  std::string file = "a/x.cpp";
  std::uint32_t line = 1;
};

recfn::Summary summary_with(const std::vector<Function>& functions) {
  recfn::Trace trace;
  trace.threads.emplace_back();
  for (const Function& each : functions) {
    trace.threads[0].scopes.push_back({{}, {}, static_cast<std::uint32_t>(trace.sites.size())});
    trace.sites.push_back(
        {each.name, "", each.file, "", each.line, false, false, true, each.signature});
  }
  return recfn::summarize(trace);
}

TEST(Names, TheSignaturesOfBothCompilersAreUnderstood) {
  EXPECT_EQ(
      names_in(summary_with(
          {{"get", "static const T *a::Box<std::pair<int, int>>::get() [T = std::pair<int, int>]"},
           {"get", "T& a::Box<T>::get(const std::string&) [with T = char; std::string = long]"},
           {"get", "int (anonymous namespace)::get()"},
           {"get", "int {anonymous}::get()"},
           {"get", "int get()"},
           {"operator<", "bool A::operator<(const A&) const"},
           {"operator<", "bool B::operator<(const B&) const"},
           {"operator()", "void Less::operator()(int)"},
           {"operator()", "auto main()::(anonymous class)::operator()() const", "a/x.cpp", 7},
           {"operator()", "main()::<lambda()>", "b/x.cpp", 7},
           {"size", "int S::size()"},
           {"size", "int S::size() const"},
           {"init", "void init()", "a/x.cpp"},
           {"init", "void init()", "a/y.cpp"}})),
      (Names{"Box<std::pair<int, int>>::get", "Box<char>::get", "(anonymous namespace)::get",
             "{anonymous}::get", "::get", "A::operator<", "B::operator<", "Less::operator()",
             "lambda at a/x.cpp:7", "lambda at b/x.cpp:7", "size()", "size() const",
             "init at x.cpp:1", "init at y.cpp:1"}));
}

TEST(Names, AnyTwoFunctionsHaveTwoRows) {
  const std::vector<std::string> pieces{"f",
                                        "f(",
                                        "(",
                                        ")",
                                        "<",
                                        ">",
                                        "::",
                                        " ",
                                        "A",
                                        "T",
                                        " [with ",
                                        " [",
                                        " = ",
                                        "]",
                                        ";",
                                        ",",
                                        std::string(300, 'x')};
  std::mt19937 random(3);
  for (int round = 0; round < 300; ++round) {
    std::vector<Function> functions;
    std::set<std::pair<std::string, std::string>> distinct;
    for (int i = 0; i < 12; ++i) {
      Function each{"f", "void "};
      for (auto count = random() % 9; count != 0; --count)
        each.signature += pieces[random() % pieces.size()];
      each.file = std::to_string(random() % 3) + "/x.cpp";
      distinct.emplace(each.signature, each.file);
      functions.push_back(each);
    }
    const recfn::Summary summary = summary_with(functions);
    ASSERT_EQ(summary.rows.size(), distinct.size());
    ASSERT_EQ(row(summary, "f").calls, 12U);
    for (const recfn::ScopeStats& each : summary.rows) ASSERT_EQ(summary.find(each.name), &each);
  }
}

}  // namespace
}  // namespace statistics_tests
