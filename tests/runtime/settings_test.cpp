#include "runtime/settings.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <csignal>
#include <random>

#include "base/path_pattern.hpp"
#include "runtime/scratch.hpp"

namespace runtime_tests {
namespace {

using namespace std::chrono_literals;
using recfn::runtime::parse_settings;
using recfn::runtime::Settings;
using Strings = std::vector<std::string>;

TEST(Settings, ForgivesSpacesAndLetterCaseInNamesButKeepsValues) {
  const Settings settings =
      parse_settings(" SUMMARY , Out = My Run.JSON,,Sort=P99, Dump-Interval = 1.5 S,slow=1s");
  EXPECT_EQ(settings.mistakes, Strings{});
  EXPECT_TRUE(settings.print_summary);
  EXPECT_EQ(settings.trace_files, Strings{"My Run.JSON"});
  EXPECT_EQ(settings.table.sort_by, recfn::SortBy::p99);
  EXPECT_EQ(settings.recorder.min_dump_interval, 1500ms);
}

#ifndef _WIN32
TEST(Settings, ReadsSharesSizesTimesAndSignals) {
  const Settings settings = parse_settings(
      "metrics=m.prom,budget=1%,sampling=1e-4,roots=.5,memory=1.5 GiB,interval=2min,ring=64k,"
      "slow=std::sort*:250ms,slow=3s,signal=SIGUSR1,max_dumps=3,max_dynamic_names=9,outputs");
  EXPECT_EQ(settings.mistakes, Strings{});
  EXPECT_EQ(settings.overhead_budget, 0.01);
  EXPECT_EQ(settings.sampling, 1e-4);
  EXPECT_EQ(settings.sampling_roots, 0.5);
  EXPECT_EQ(settings.memory_limit, std::size_t{3} << 29);
  EXPECT_EQ(settings.metrics.interval, 120s);
  EXPECT_EQ(settings.recorder.memory_per_thread, 65536U);
  ASSERT_EQ(settings.recorder.slow_scopes.size(), 2U);
  EXPECT_EQ(settings.recorder.slow_scopes[0].name, "std::sort*");
  EXPECT_EQ(settings.recorder.slow_scopes[0].limit, 250ms);
  EXPECT_EQ(settings.recorder.slow_scopes[1].name, "*");
  EXPECT_EQ(settings.recorder.dump_signal, SIGUSR1);
  EXPECT_TRUE(settings.flight);
  EXPECT_FALSE(settings.recorder.dump_on_crash);
}

TEST(Settings, TakesTheNamesOfTheOptionsFieldsToo) {
  const Settings settings = parse_settings(
      "summary,overhead_budget=1%,sampling_roots=0.5,memory_limit=1M,sort_by=self,record_inputs,"
      "record_outputs,dump_path=a.json,dump_signal=hup,dump_on_crash,min_dump_interval=1s,"
      "memory_per_thread=32K,slow_scopes=a:1s");
  EXPECT_EQ(settings.mistakes, Strings{});
  EXPECT_EQ(settings.overhead_budget, 0.01);
  EXPECT_EQ(settings.sampling_roots, 0.5);
  EXPECT_EQ(settings.memory_limit, 1U << 20);
  EXPECT_EQ(settings.recorder.memory_per_thread, 32U << 10);
  EXPECT_EQ(settings.recorder.dump_signal, SIGHUP);
}
#endif

TEST(Settings, GroupsByBothAtOnce) {
  const Settings settings = parse_settings("summary,group=thread|inputs");
  EXPECT_TRUE(settings.grouping.group_by_thread && settings.grouping.group_by_inputs);
  EXPECT_TRUE(settings.record_inputs);
}

#ifndef _WIN32
TEST(Settings, ATriggerThatIsTurnedOffStaysOff) {
  const auto triggers = [](const char* text) {
    const Settings settings = parse_settings(text);
    EXPECT_EQ(settings.mistakes, Strings{}) << text;
    return std::pair(settings.recorder.dump_signal, settings.recorder.dump_on_crash);
  };
  EXPECT_EQ(triggers("flight"), std::pair(SIGUSR2, true));
  EXPECT_EQ(triggers("flight,crash=off"), std::pair(SIGUSR2, false));
  EXPECT_EQ(triggers("flight,signal=off"), std::pair(0, true));
  EXPECT_EQ(triggers("signal=on"), std::pair(SIGUSR2, false));
  EXPECT_EQ(parse_settings("flight,signal=off,crash=off").mistakes.size(), 1U);
}
#endif

TEST(Settings, ABackslashProtectsASeparator) {
  const Settings settings = parse_settings(R"(out=a\,b.json,names=operator\||x\*,names=y)");
  EXPECT_EQ(settings.trace_files, Strings{"a,b.json"});
  EXPECT_EQ(settings.names, (Strings{"operator|", "x\\*", "y"}));
}

#ifndef _WIN32
TEST(Settings, SpacesSemicolonsAndQuotesSeparateOptionsToo) {
  for (const char* text : {"metrics=m.prom budget=1% crash tree summary",
                           "metrics=m.prom;budget=1 %;crash;summary;tree;",
                           "crash metrics = m.prom\n budget = 1% summary tree",
                           "\"metrics=m.prom,budget=1%,crash,summary,tree\"",
                           "'metrics=m.prom' 'budget=1%', \"crash summary\" tree",
                           "metrics=\"m.prom\" budget='1%' dump on crash,summary tree",
                           "budget=1% metrics=m.prom crash summary tree"}) {
    const Settings settings = parse_settings(text);
    EXPECT_EQ(settings.mistakes, Strings{}) << text;
    EXPECT_EQ(settings.metrics_file, "m.prom") << text;
    EXPECT_EQ(settings.overhead_budget, 0.01) << text;
    EXPECT_TRUE(settings.recorder.dump_on_crash && settings.print_summary && settings.table.tree)
        << text;
  }
  EXPECT_EQ(parse_settings("\"off\"").mistakes, Strings{});
}
#endif

TEST(Settings, ButStayInPathsAndNames) {
  const Settings settings = parse_settings(
      "out=my tree of/a=1 b;c.json,out='x, crash.json',names=it's|load  data "
      "limit=3,summary,slow=db crash:5 ms");
  EXPECT_EQ(settings.mistakes, Strings{});
  EXPECT_EQ(settings.trace_files, (Strings{"my tree of/a=1 b;c.json", "x, crash.json"}));
  EXPECT_EQ(settings.names, (Strings{"it's", "load  data"}));
  EXPECT_EQ(settings.table.limit, 3U);
  EXPECT_EQ(settings.recorder.slow_scopes.at(0).name, "db crash");
}

TEST(Settings, WhatCouldBeEitherGetsALine) {
  for (const auto& [text, cause] :
       {std::pair("summary,names=build tree", "put commas between options"),
        {"metrics=\"m.prom,summary", "is not closed"},
        {"summary;names=a;tre", "put commas between options"},
        {"metrics=m sumary", "put commas between options"},
        {"metrics=m.prom crsh", "unknown option 'crsh'"},
        {"sumary tree", "unknown option 'sumary'"}}) {
    const Strings mistakes = parse_settings(text).mistakes;
    ASSERT_EQ(mistakes.size(), 1U) << text;
    EXPECT_TRUE(has(mistakes[0], cause)) << mistakes[0];
  }
  EXPECT_EQ(parse_settings("summary,names=build tree").names, Strings{"build tree"});
}

TEST(Settings, RunsOneObserverWhereOneWillDo) {
  EXPECT_FALSE(parse_settings("summary").needs_profiler());
  EXPECT_FALSE(parse_settings("out=a.csv").needs_profiler());
  EXPECT_TRUE(parse_settings("summary,out=a.json").needs_statistics())
      << "a trace may be cut short";
  EXPECT_FALSE(parse_settings("summary,group=thread").needs_statistics());
  EXPECT_TRUE(parse_settings("summary,out=a.json,budget=1%").needs_statistics());
}

TEST(Settings, ReadsWhatToLeaveOut) {
  const Settings settings =
      parse_settings("summary,out=a.json,exclude=a*|b,exclude_categories=c,min_duration=5us");
  EXPECT_EQ(settings.mistakes, Strings{});
  EXPECT_EQ(settings.exclude, (Strings{"a*", "b"}));
  EXPECT_EQ(settings.exclude_categories, Strings{"c"});
  EXPECT_EQ(settings.min_duration, 5us);
  EXPECT_TRUE(settings.needs_statistics()) << "the summary must count the short scopes too";
  EXPECT_EQ(parse_settings("summary,min_duration=5us").mistakes.size(), 1U);
}

TEST(Settings, ABudgetBesideATraceIsNotHeldUnlessThatIsThrottled) {
  const Strings mistakes = parse_settings("summary,out=a.json,budget=1%").mistakes;
  ASSERT_EQ(mistakes.size(), 1U);
  EXPECT_TRUE(has(mistakes[0], "not held") && has(mistakes[0], "throttle_trace"));
  for (const char* held :
       {"summary,out=a.json,budget=1%,throttle_trace", "out=a.json,budget=1%,throttle_trace",
        "slow=1s,budget=1%", "summary,group=thread,budget=1%,throttle_trace"}) {
    EXPECT_EQ(parse_settings(held).mistakes, Strings{}) << held;
  }
  EXPECT_EQ(parse_settings("out=a.json,throttle_trace").mistakes.size(), 1U);
}

TEST(Settings, EachMistakeGetsOneLineThatNamesIt) {
  for (const char* mistake : {"sumary",       "1",
                              "=3",           "out",
                              "out=run.xyz",  "summary=run.pftrace",
                              "sampling=2",   "sampling=-1",
                              "sampling=nan", "sampling=0.1.2",
                              "budget=101%",  "budget=",
                              "memory=1",     "memory=1e30",
                              "memory=12Q",   "limit=-1",
                              "limit=1.5",    "sort=size",
                              "slow=parse",   "slow=a:0",
                              "slow=5",       "signal=KILL",
                              "signal=999",   "interval=0",
                              "label=1a:b",   "names=|",
                              "tree=maybe",   "group=name",
                              "signal=9",     "signal=11",
                              "signal=TERM",  "signal=15",
                              "metrics=off",  "group=thread|"}) {
    const Settings settings = parse_settings(std::string("tree,") + mistake);
    ASSERT_EQ(settings.mistakes.size(), 1U) << mistake;
    EXPECT_TRUE(has(settings.mistakes[0], std::string("'") + mistake + "'"))
        << settings.mistakes[0];
  }
}

TEST(Settings, AnOptionWithoutEffectIsAMistake) {
  EXPECT_EQ(
      parse_settings("out=a.json,tree").mistakes,
      Strings{
          "'tree' in RECFN has no effect without a summary on stderr, or in .txt, .csv or .json"});
  for (const char* idle :
       {"out=a.json,budget=1%", "summary=a.prom,sort=self", "summary=a.html,tree",
        "out=a.folded,outputs", "summary=a.html,inputs", "summary,label=a:b"}) {
    EXPECT_EQ(parse_settings(idle).mistakes.size(), 1U) << idle;
  }
  for (const char* used :
       {"summary=a.csv,tree", "out=a.folded,out=a.pftrace,outputs", "out=a.html,inputs,outputs",
        "summary,group=inputs,inputs", "summary=a.prom,label=a:b,prefix=c"}) {
    EXPECT_EQ(parse_settings(used).mistakes, Strings{}) << used;
  }
}

TEST(Settings, AnUnknownOptionGetsThoseThatBeginAlike) {
  const auto complaint = [](const char* text) { return parse_settings(text).mistakes.at(0); };
  EXPECT_TRUE(has(complaint("sumary"), "did you mean summary?"));
  EXPECT_TRUE(has(complaint("1"), "did you mean summary?"));
  EXPECT_TRUE(has(complaint("output=a.html"), "did you mean out or outputs?"));
  EXPECT_EQ(complaint("zebra"), "unknown option 'zebra' in RECFN; RECFN=help lists them");
}

TEST(Settings, AnyTextGivesUsableValuesAndPrintableMessages) {
  const Strings pieces{"summary",     "out",
                       "sampling",    "budget",
                       "memory",      "slow",
                       "interval",    "label",
                       "=",           "=",
                       "=",           ",",
                       ",",           ":",
                       "|",           "\\",
                       "%",           " ",
                       "\n",          "\x1b",
                       "\xff",        std::string(1, '\0'),
                       "0",           "1",
                       "99999999999", "e",
                       "-",           ".",
                       "h",           "G",
                       ";",           "\"",
                       "'",           ".json"};
  std::mt19937 random(11);
  for (int trial = 0; trial < 20000; ++trial) {
    std::string text;
    for (auto count = random() % 9; count > 0; --count) text += pieces[random() % pieces.size()];
    const Settings settings = parse_settings(text);
    ASSERT_TRUE(settings.sampling >= 0 && settings.sampling <= 1) << text;
    ASSERT_GE(settings.metrics.interval, 1ms) << text;
    for (const std::string& line : settings.mistakes) {
      ASSERT_TRUE(std::none_of(line.begin(), line.end(), [](unsigned char c) { return c < ' '; }));
    }
  }
}

TEST(Settings, TheManualListsEveryOption) {
  std::ostringstream manual;
  manual << std::ifstream(MANUAL).rdbuf();
  std::istringstream help(recfn::runtime::help_text());
  int options = 0;
  for (std::string line; std::getline(help, line);) {
    if (line.compare(0, 2, "  ") != 0) continue;
    const std::string name = line.substr(2, line.find_first_of("[= ", 2) - 2);
    EXPECT_TRUE(has(manual.str(), "| `" + name)) << name;
    ++options;
  }
  EXPECT_GT(options, 20);
}

TEST(PathPattern, PutsThePidWhereItIsAskedForOrBeforeTheExtension) {
  EXPECT_EQ(recfn::base::expand_pid("%p-%%p-%x-%", 42), "42-%p-%x-%");
  EXPECT_EQ(recfn::base::with_pid("a.b/run.json.gz"), "a.b/run.%p.json.gz");
  EXPECT_EQ(recfn::base::with_pid("%%p.csv"), "%%p.%p.csv");
  EXPECT_EQ(recfn::base::with_pid("%p/run.csv"), "%p/run.csv");
}

}  // namespace
}  // namespace runtime_tests
