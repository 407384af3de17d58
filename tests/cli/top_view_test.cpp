#include "cli/attach/top_view.hpp"

#include <gtest/gtest.h>

#include <random>

#include "base/text.hpp"

namespace {

using namespace std::chrono_literals;
using recfn::cli::TopView;

void add_scope(recfn::Summary& summary, const std::string& name, std::uint64_t calls,
               std::chrono::nanoseconds each, std::uint32_t parent = recfn::CallNode::none) {
  recfn::ScopeStats& row = summary.rows.emplace_back();
  row.name = name;
  row.calls = row.samples = calls;
  row.self = row.total = row.sum = each * calls;
  row.min = row.max = each;
  row.histogram.add(each, static_cast<double>(calls));
  summary.tree.push_back({name, "", "", parent, false, calls, row.total, row.self});
}

recfn::Summary two_seconds() {
  recfn::Summary summary;
  summary.duration = 2s;
  summary.overhead = 4ms;
  add_scope(summary, "request", 100, 10ms);
  add_scope(summary, "parse", 50'000, 2us, 0);
  add_scope(summary, "flush", 1, 200ms);
  return summary;
}

TopView view_after(std::initializer_list<std::string> keys) {
  TopView view("shop (47)", {});
  view.update(two_seconds());
  for (const std::string& key : keys) EXPECT_TRUE(view.press(key));
  return view;
}

std::string names_in(TopView view, std::size_t height = 24) {
  std::string names;
  const std::vector<std::string> lines = view.as_screen(80, height, false);
  for (std::size_t i = 3; i + 2 < lines.size() && !lines[i].empty(); ++i)
    names += lines[i].substr(0, lines[i].find(' ', 2)) + ";";
  return names;
}

TEST(TopView, ShowsRatesAndSharesOfTheInterval) {
  EXPECT_EQ(view_after({}).as_text(),
            "shop (47), last 2.00 s, overhead 0.2%, sorted by time\n"
            "Name     Calls/s   Time   Self     Mean      p50      p99\n"
            "---------------------------------------------------------\n"
            "request     50.0  50.0%  50.0%  10.0 ms  10.0 ms  10.0 ms\n"
            "flush        0.5  10.0%  10.0%   200 ms   200 ms   200 ms\n"
            "parse      25.0k   5.0%   5.0%  2.00 us  2.00 us  2.00 us\n"
            "---------------------------------------------------------\n"
            "100% is one thread's time.\n\n");
}

TEST(TopView, KeysSortFilterAndShowTheTree) {
  EXPECT_EQ(names_in(view_after({"<"})), "parse;request;flush;");
  EXPECT_EQ(names_in(view_after({"s", "s", "r"})), "parse;request;flush;");
  EXPECT_EQ(names_in(view_after({"t"})), "request;  parse;flush;");
  EXPECT_EQ(names_in(view_after({"/", "Q", "é", "\x7f", "\n"})), "request;");
  EXPECT_EQ(names_in(view_after({"/", "p", "\n", "t"})), "request;  parse;");
  EXPECT_EQ(names_in(view_after({"/", "p", "\n", "\x1b"})), "request;flush;parse;");
  EXPECT_EQ(names_in(view_after({"j", "j", "j"}), 7), "flush;parse;");
  EXPECT_FALSE(view_after({}).press("q"));
}

TEST(TopView, MeasuresGetColumnsThatSort) {
  recfn::Summary summary = two_seconds();
  summary.rows[0].measures = {{recfn::Measure::cpu, 100'000'000}, {recfn::Measure::allocations, 8}};
  summary.rows[2].measures = {{recfn::Measure::cpu, 150'000'000}, {recfn::Measure::allocations, 0}};
  TopView view("shop (47)", {});
  view.update(summary);
  view.press("s");
  view.press("s");
  const std::vector<std::string> lines = view.as_screen(100, 24, false);
  EXPECT_EQ(lines[0], "shop (47), last 2.00 s, overhead 0.2%, sorted by cpu");
  EXPECT_EQ(lines[1], "Name     Calls/s   Time   Self   CPU  Allocs/s     Mean      p50      p99");
  EXPECT_EQ(lines[4], "request     50.0  50.0%  50.0%  5.0%       4.0  10.0 ms  10.0 ms  10.0 ms");
}

TEST(TopView, APausedViewKeepsItsFigures) {
  TopView view = view_after({" "});
  view.update({});
  EXPECT_EQ(names_in(view), "request;flush;parse;");
}

TEST(TopView, AnyNamesAndKeysFitAnyScreenAsPlainText) {
  const std::string keys[] = {"s", "r", "t", "l", "/", "\n", "j", "\x1b[6~", "\x7f", "\x01", "界"};
  std::mt19937 random(12);
  recfn::Summary summary = two_seconds();
  add_scope(summary, "\x1b[2J\n界界界" + std::string(200, 'x'), 7, 1ms, 1);
  TopView view("shop (47)", {});
  view.update(summary);
  for (int round = 0; round < 500; ++round) {
    view.press(keys[random() % std::size(keys)]);
    const std::size_t width = 2 + random() % 150;
    const std::size_t height = 1 + random() % 12;
    const std::vector<std::string> lines = view.as_screen(width, height, false);
    ASSERT_EQ(lines.size(), height);
    for (const std::string& line : lines) {
      ASSERT_LE(recfn::base::display_width(line), width);
      ASSERT_EQ(recfn::base::printable(line), line);
    }
  }
}

}  // namespace
