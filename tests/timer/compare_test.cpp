// Measurements and their tables, in every form that is written for people.
#include <algorithm>
#include <sstream>

#include "timer/support.hpp"

namespace timer_test {
namespace {

Compare models() {
  return Compare({around(6.8, {"Overhead", "with", "resnet"}, 0.15),
                  around(6.34, {"Overhead", "without", "resnet"}, 0.04),
                  around(3.85, {"Overhead", "with", "resnet", "", 2}, 0.008),
                  around(0.4834, {"Overhead", "with", "lstm"}, 0.07),
                  around(0.48092, {"Overhead", "without", "lstm"}, 0.001)});
}

TEST(Measurement, IsRightFromATenthOfANanosecondToHours) {
  EXPECT_TRUE(contains(to_string(around(0.1e-9)), "Median: 0.10 ns"));
  EXPECT_TRUE(contains(to_string(around(0.3e-9)), "Median: 0.30 ns"));
  EXPECT_TRUE(contains(to_string(around(0.004e-9)), "Median: 0.0040 ns"));
  EXPECT_TRUE(contains(to_string(around(7200)), "Median: 7200.00 s"));
  const std::string table = to_table(Compare({around(0.1e-9, {"", "a"}), around(7200, {"", "b"})}));
  EXPECT_TRUE(contains(table, "a  |              0.100\n"));
  EXPECT_TRUE(contains(table, "b  |  7200000000000.0\n"));
}

TEST(Measurement, ClaimsOnlyTheFiguresThatItKnows) {
  EXPECT_EQ(measured({1.2345}).significant_figures(), 1);
  EXPECT_EQ(around(151e-9).significant_figures(), 4);
  EXPECT_EQ(around(151e-9).significant_figures(25ns), 1);
  EXPECT_EQ(around(1).median_interval().high.count(), HUGE_VAL);
  EXPECT_EQ(around(1).median_interval().low.count(), 0);
}

TEST(Measurement, RefusesNonsenseByName) {
  EXPECT_TRUE(contains(error_of([] { measured({}); }), "block_times must not be empty"));
  EXPECT_TRUE(contains(error_of([] { measured({1, -1}); }), "block_times[1]"));
  EXPECT_TRUE(contains(error_of([] { measured({NAN}); }), "block_times[0]"));
  EXPECT_TRUE(contains(error_of([] { Measurement(0, {1s}); }), "number_per_run"));
  EXPECT_TRUE(contains(error_of([] { around(1).quantile(50); }), "quantile"));
}

TEST(Measurement, MergesEqualTasksAcrossBlockSizes) {
  const std::vector<Measurement> merged =
      recfn::merge({{10, {10s, 20s}, {"a"}, StopReason::converged},
                    {5, {5s}, {"b"}},
                    {100, {600s}, {"a"}, StopReason::time_limit},
                    {5, {15s}, {"b"}}});
  ASSERT_EQ(merged.size(), 2U);
  EXPECT_EQ(merged[0].block_times(), (std::vector<Seconds>{1s, 2s, 6s}));
  EXPECT_EQ(merged[0].number_per_run(), 1);
  EXPECT_EQ(merged[0].stop_reason(), StopReason::time_limit);
  EXPECT_EQ(merged[1].number_per_run(), 5);
  EXPECT_EQ(merged[1].median(), 2s);
}

TEST(Compare, DrawsRowsByThreadCountAndColumnsByDescription) {
  EXPECT_EQ(to_table(models().trim_significant_figures().highlight_warnings()),
            "[------------- Overhead --------------]\n"
            "               |     resnet     |  lstm\n"
            "1 threads: ----------------------------\n"
            "      with     |  7000 (! 15%)  |  500\n"
            "      without  |  6300          |  481\n"
            "2 threads: ----------------------------\n"
            "      with     |  3900          |\n"
            "\n"
            "Times are in milliseconds (ms).\n"
            "(! XX%) Measurement has high variance, where XX is the IQR / median * 100.\n");
}

TEST(Compare, GivesEachLabelItsOwnTableAndUnit) {
  const std::string text =
      to_table(Compare({around(2e-9, {"a"}), around(3, {"b"}), around(4e-9, {"a"})}));
  EXPECT_EQ(
      text,
      "[----- a -----]\n1 threads: ----\n        |  3.00\n\nTimes are in nanoseconds (ns).\n\n"
      "[----- b -----]\n1 threads: ----\n        |  3.00\n\nTimes are in seconds (s).\n");
}

TEST(Compare, StartsOnAFreshLineAfterAMeasurement) {
  std::ostringstream out;
  out << around(1) << models();
  EXPECT_TRUE(contains(out.str(), "1 thread\n[---"));
}

TEST(Compare, TrimmingNeverMovesATimeByMoreThanFivePercent) {
  const auto shown = [](const Measurement& measurement) {
    const std::string table = to_table(Compare({measurement}).trim_significant_figures());
    return std::stod(table.substr(table.find('|') + 1));
  };
  EXPECT_EQ(shown(measured({151e-9})), 150);
  EXPECT_EQ(shown(measured({249e-9})), 250);
  EXPECT_EQ(shown(around(151e-9)), 151);
  Random random(1);
  for (int i = 0; i < 500; ++i) {
    const double nanoseconds = std::pow(10, 4 * random.uniform() - 1);
    const double spread = std::pow(10, -4 * random.uniform());
    EXPECT_NEAR(shown(around(nanoseconds * 1e-9, {}, spread)) / nanoseconds, 1, 0.05);
  }
}

TEST(Compare, NoTaskOverwritesAnother) {
  const std::string table =
      to_table(Compare({around(1, {"", "x", "", "old"}), around(2, {"", "x", "", "new"}),
                        around(3, {"", "x", "", "new", 1, 64})}));
  EXPECT_TRUE(contains(table, "(old) x     |  1.00\n"));
  EXPECT_TRUE(contains(table, "(new) x     |  2.00\n"));
  EXPECT_TRUE(contains(table, "(new) x #2  |  3.00\n"));
}

TEST(Compare, ColoursByTheRatioToTheBest) {
  std::vector<Measurement> cells;
  for (const double ns : {2.0, 2.01, 2.1, 3.0, 4.5, 95.0})
    cells.push_back(around(ns * 1e-9, {"", std::to_string(cells.size())}));
  cells.push_back(around(50e-9, {"", "0", "", "", 2}));
  Compare compare(cells);
  EXPECT_FALSE(contains(to_table(compare), "\x1b"));
  const std::string table = to_table(compare.colorize());
  for (const char* cell : {"[1;92m2.00", "[1;92m2.01", "[34m2.10", " 3.00\n", "[91m4.50",
                           "[1;31m95.0", "[1;92m50.0"}) {
    EXPECT_TRUE(contains(table, cell));
  }
  EXPECT_TRUE(contains(to_table(models().colorize().best(Compare::Best::in_row)), "[1;31m6340.0"));
}

TEST(Compare, AlignsWideAndAccentedNames) {
  const std::string table = to_table(Compare({around(1, {"", "漢字"}), around(1, {"", "é"})}));
  EXPECT_TRUE(contains(table, "      漢字  |  1.00\n      é     |  1.00\n"));
}

TEST(Compare, WritesMarkdown) {
  EXPECT_EQ(to_markdown(models().highlight_warnings()),
            "### Overhead\n\n"
            "| | threads | resnet | lstm |\n"
            "|:--|--:|--:|--:|\n"
            "| with | 1 | 6800.0 (! 15%) | 483.4 |\n"
            "| without | 1 | 6340.0 | 480.9 |\n"
            "| with | 2 | 3850.0 | |\n"
            "\nTimes are in milliseconds (ms).\n"
            "\n(! XX%) Measurement has high variance, where XX is the IQR / median * 100.\n");
}

TEST(Compare, WritesCsv) {
  const std::string csv = to_csv(Compare({around(2e-3, {"a", "b", "c", "d", 4, 10}, 0.2)}));
  EXPECT_EQ(csv,
            "label,sub_label,description,env,threads,median_s,mean_s,p25_s,p75_s,iqr_s,blocks,"
            "number_per_run,items_per_second,bytes_per_second,stop_reason,has_warnings\n"
            "a,b,c,d,4,0.002,0.002,0.0018,0.0022,0.0004,5,1,5000,,none,true\n");
}

TEST(Compare, PlotsEachTaskAndCountsOutliersOffTheScale) {
  const std::string svg =
      to_svg(Compare({measured({1, 1.01, 1.02, 1.03, 1.04, 900}, {"sort", "big", "radix"}),
                      around(1.5, {"sort", "big", "heap"}, 0.1)}));
  EXPECT_TRUE(
      contains(svg, ">big, radix <tspan fill=\"#666\">median 1.025 s, 6 blocks, 1 off the scale<"));
  EXPECT_TRUE(contains(svg, "median 1.5 s, 5 blocks<"));
  EXPECT_TRUE(contains(svg, ">1.2 s</text>"));
}

TEST(Compare, DrawsAnyTimesWithoutNanOrInfinity) {
  const std::vector<std::vector<double>> samples{{0},     {0, 0, 1}, {1e-300},
                                                 {1e-10}, {1, 1},    {1e-9, 1e12}};
  for (const auto& a : samples) {
    for (const auto& b : samples) {
      Compare compare({measured(a, {"", "a"}), measured(b, {"", "b"})});
      const std::string text = to_svg(compare) + to_table(compare.trim_significant_figures());
      EXPECT_FALSE(contains(text, "nan ") || contains(text, "nan\n") || contains(text, "inf"))
          << text;
    }
  }
  EXPECT_EQ(to_table(Compare({})), "");
  EXPECT_TRUE(contains(to_svg(Compare({})), "</svg>"));
}

TEST(Compare, LabelsStayTextInEveryForm) {
  const auto named = [](const std::string& text) {
    return Compare({around(1, {text, text, text, text}), around(1, {text})});
  };
  const std::string markdown = to_markdown(named("a|<b>*c*[d](http://e)"));
  EXPECT_TRUE(contains(markdown, R"(| a\|\<b\>\*c\*\[d\](http\://e) |)"));
  EXPECT_FALSE(contains(markdown, "<b>"));
  EXPECT_TRUE(contains(to_svg(named("</text><script>&")), "&lt;/text&gt;&lt;script&gt;&amp;"));
  EXPECT_FALSE(contains(to_svg(named("</text><script>&")), "<script"));
  EXPECT_TRUE(contains(to_csv(named("=1+1")), "\n'=1+1,'=1+1,'=1+1,'=1+1,1,"));
  EXPECT_TRUE(contains(to_csv(named(" @x")), "\n' @x,"));
  EXPECT_TRUE(contains(to_csv(named("a,\"b\"\nc")), "\n\"a,\"\"b\"\"\nc\","));
  EXPECT_TRUE(contains(to_table(named("\x1b[2J\n\xc2\x9b\xe2\x82")), R"(\x1b[2J\n\u009b\xe2\x82)"));

  for (int byte = 0; byte < 256; ++byte) {
    const Compare compare = named(std::string(1, static_cast<char>(byte)));
    for (const std::string& text : {to_table(compare), to_markdown(compare), to_svg(compare),
                                    to_json(compare), to_string(compare.measurements()[0])}) {
      EXPECT_TRUE(std::all_of(text.begin(), text.end(), [](char c) {
        return c == '\n' || (c >= ' ' && c <= '~');
      })) << byte;
    }
  }
}

}  // namespace
}  // namespace timer_test
