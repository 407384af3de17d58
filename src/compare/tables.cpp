// A report for people: the same cells and sentences in a terminal and in Markdown.
#include <recfn/diff_export.hpp>

#include <algorithm>
#include <functional>

#include "compare/report.hpp"
#include "formats/table/grid.hpp"
#include "formats/table/markdown.hpp"

RECFN_NAMESPACE_BEGIN
namespace comparing {
namespace {

constexpr std::size_t scopes_shown = 10;
constexpr std::size_t text_columns = 3;

std::vector<std::string> result_titles() {
  return {"Name", "Verdict", "Clock", "Change", "Interval", "Old", "New", "Launches"};
}

std::string interval_of(const Result& result) {
  const Interval<double>& log_ratio = result.finding.log_ratio;
  if (!result.has_interval()) return "too few launches";
  if (!std::isfinite(log_ratio.high)) return percent_of(log_ratio.low) + " or more";
  if (!std::isfinite(log_ratio.low)) return percent_of(log_ratio.high) + " or less";
  return percent_of(log_ratio.low) + " to " + percent_of(log_ratio.high);
}

std::string iteration_time(Seconds time) {
  if (time.count() < 100e-9) return fmt::format("{:.3g} ns", time.count() * 1e9);
  return formats::readable_time(
      std::chrono::round<std::chrono::nanoseconds>(std::min(time, Seconds(1e9))));
}

std::vector<std::string> result_cells(const Result& result) {
  const std::string name = base::printable(result.name);
  const std::string verdict(to_string(result.finding.verdict));
  if (result.launches == 0) return {name, verdict, "", "", "", "", "", "0"};
  return {name,
          verdict,
          result.clock == ClockKind::cpu ? "CPU" : "real",
          percent_of(result.finding.log_ratio.estimate),
          interval_of(result),
          iteration_time(result.old_time),
          iteration_time(result.new_time),
          std::to_string(result.launches)};
}

std::string tally_of(const Report& report) {
  std::string text;
  for (const Verdict verdict :
       {Verdict::slower, Verdict::faster, Verdict::same, Verdict::inconclusive}) {
    const auto count =
        std::count_if(report.results.begin(), report.results.end(),
                      [&](const Result& result) { return result.finding.verdict == verdict; });
    if (count != 0)
      text += fmt::format("{}{} {}", text.empty() ? "" : ", ", count, to_string(verdict));
  }
  if (text.empty()) return "Nothing was compared.";
  text += fmt::format(". The margin is {:g}%.", 100 * report.verdicts.margin);
  if (std::none_of(report.results.begin(), report.results.end(),
                   std::mem_fn(&Result::has_interval)))
    return text;
  if (!report.reaches_confidence)
    return text + " The intervals cover only the layouts that were measured.";
  return fmt::format("{} All intervals hold at once with {:.12g}% confidence{}.", text,
                     100 * report.verdicts.confidence,
                     report.layouts == 0 ? "" : fmt::format(", over {} layouts", report.layouts));
}

// `quote` keeps users' text from being read as markup.
std::vector<std::string> quoted_sentences_of(const Report& report,
                                             std::string (*quote)(std::string_view)) {
  const auto quoted = [quote](const std::string& text) { return quote(base::printable(text)); };
  std::vector<std::string> lines{tally_of(report)};
  lines.insert(lines.end(), report.notes.begin(), report.notes.end());
  for (const LeftOut& one : report.errors)
    lines.push_back("Error in " + quoted(one.name) + ": " + quoted(one.reason));
  for (const Result& result : report.results) {
    if (const std::optional<double> median = result.finding.overruled_median_log_ratio) {
      lines.push_back("The row of " + quoted(result.name) + " compares means: its median, at " +
                      percent_of(*median) + ", misses a minority of slow calls" +
                      (report.layouts == 0 ? " or launches." : ", launches or layouts."));
    }
  }
  for (const LeftOut& one : report.skipped)
    lines.push_back("Skipped " + quoted(one.name) + ": " + quoted(one.reason));
  for (const std::string& name : report.only_in_old)
    lines.push_back("Only in OLD: " + quoted(name));
  for (const std::string& name : report.only_in_new)
    lines.push_back("Only in NEW: " + quoted(name));
  return lines;
}

}  // namespace

std::vector<std::string> sentences_of(const Report& report) {
  return quoted_sentences_of(report, [](std::string_view plain) { return std::string(plain); });
}

std::string percent_of(double log_ratio) {
  const double percent = 100 * std::expm1(log_ratio);
  return std::abs(percent) < 0.05 ? "0.0%" : fmt::format("{:+.1f}%", percent);
}

std::string change_of(const Result& result) {
  if (result.launches == 0) return "";
  return percent_of(result.finding.log_ratio.estimate) + " (" + interval_of(result) + ")";
}

std::string table_of(const Report& report, bool color) {
  formats::Grid grid(result_titles(), text_columns);
  for (const Result& result : report.results) {
    const Verdict verdict = result.finding.verdict;
    grid.add(result_cells(result), !color                       ? ""
                                   : verdict == Verdict::slower ? "\x1b[31m"
                                   : verdict == Verdict::faster ? "\x1b[32m"
                                                                : "");
  }
  std::string text = report.results.empty() ? "" : grid.render();
  for (const std::string& line : sentences_of(report)) text += line + '\n';
  if (report.scopes) {
    text += "\nThe scopes that changed most:\n" + to_table(*report.scopes, {scopes_shown, color});
  }
  return text;
}

// Slower ones come first, since a reader of a pull request may see only the first rows.
std::string markdown_of(const Report& report) {
  std::vector<Result> results = report.results;
  std::stable_partition(results.begin(), results.end(), [](const Result& result) {
    return result.finding.verdict == Verdict::slower;
  });
  std::string text;
  if (!results.empty())
    text = formats::markdown_table_line(result_titles()) + "|:--|:--|:--|--:|--:|--:|--:|--:|\n";
  for (const Result& result : results) {
    std::vector<std::string> cells = result_cells(result);
    cells[0] = formats::markdown_code_span(cells[0]);
    if (result.finding.verdict == Verdict::slower) cells[1] = "**" + cells[1] + "**";
    text += formats::markdown_table_line(cells);
  }
  if (!text.empty()) text += '\n';
  for (const std::string& line : quoted_sentences_of(report, formats::markdown_code_span))
    text += "- " + line + '\n';
  if (report.scopes)
    text += "\nThe scopes that changed most:\n\n" + to_markdown(*report.scopes, {scopes_shown});
  return text;
}

}  // namespace comparing
RECFN_NAMESPACE_END
