#include "formats/diff/diff_tables.hpp"

#include "formats/table/grid.hpp"
#include "formats/table/markdown.hpp"
#include "formats/table/measure_cells.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {
namespace {

const char* wording_of(const ScopeDiff& row) {
  const bool only_in_time = row.cause == Cause::slower_calls || row.cause == Cause::faster_calls;
  if (only_in_time && row.within_noise()) return "within noise";
  switch (row.cause) {
    case Cause::unchanged:
      break;
    case Cause::appeared:
      return "new";
    case Cause::vanished:
      return "vanished";
    case Cause::more_calls:
      return "called more often";
    case Cause::fewer_calls:
      return "called less often";
    case Cause::slower_calls:
      return "each call slower";
    case Cause::faster_calls:
      return "each call faster";
    case Cause::more_and_slower_calls:
      return "more calls, each slower";
    case Cause::more_but_faster_calls:
      return "more calls, each faster";
    case Cause::fewer_but_slower_calls:
      return "fewer calls, each slower";
    case Cause::fewer_and_faster_calls:
      return "fewer calls, each faster";
    case Cause::unknown:
      return "unknown: muted";
  }
  return "unchanged";
}

}  // namespace

std::string signed_time(std::chrono::nanoseconds time) {
  return (time.count() > 0   ? "+"
          : time.count() < 0 ? "-"
                             : "") +
         readable_time(std::chrono::abs(time));
}

std::string call_count(double calls) {
  return fmt::format("{:.{}f}", calls, calls == std::floor(calls) ? 0 : 1);
}

std::vector<model::MeasureInfo> diff_measures(const Diff& diff) {
  std::vector<RunFigures> sides;
  for (const ScopeDiff& row : diff.rows) sides.insert(sides.end(), {row.before, row.after});
  return model::measures_in(sides);
}

std::vector<std::string> diff_titles(const std::vector<model::MeasureInfo>& measures) {
  std::vector<std::string> titles{"Name",        "Why",   "Change", "%",    "Noise",
                                  "Self change", "Total", "Calls",  "Mean", "p99"};
  for (const model::MeasureInfo& info : measures) titles.emplace_back(info.title);
  return titles;
}

std::vector<std::string> diff_cells(const ScopeDiff& row,
                                    const std::vector<model::MeasureInfo>& measures) {
  const RunFigures& before = row.before;
  const RunFigures& after = row.after;
  const auto both = [&](const std::string& was, const std::string& is) {
    if (row.cause == Cause::appeared) return is;
    return row.cause == Cause::vanished || was == is ? was : was + " -> " + is;
  };
  const auto times = [&](std::chrono::nanoseconds RunFigures::*figure) {
    return both(readable_time(before.*figure), readable_time(after.*figure));
  };
  std::string name = row.name;
  if (!row.inputs.empty()) name += " (" + row.inputs + ")";
  if (!row.thread.empty()) name += " on " + row.thread;
  if (row.async) name += " [async]";
  const auto whole = static_cast<double>(before.total.count());
  std::vector<std::string> cells{
      base::printable(name),
      wording_of(row),
      (row.estimated ? "~" : "") + signed_time(row.change()),
      whole > 0 ? fmt::format("{:+.1f}%", 100 * static_cast<double>(row.change().count()) / whole)
                : "",
      row.noise ? readable_time(*row.noise) : "",
      before.self && after.self ? signed_time(*after.self - *before.self) : "-",
      times(&RunFigures::total),
      (row.estimated ? "~" : "") + both(call_count(before.calls), call_count(after.calls)),
      times(&RunFigures::mean),
      times(&RunFigures::p99)};
  for (const model::MeasureInfo& info : measures) {
    const auto amount = [&](const RunFigures& side) {
      const MeasureStats* stats = find_measure(side.measures, info.measure);
      return stats != nullptr ? readable_amount(info.unit, stats->total) : "-";
    };
    cells.push_back(both(amount(before), amount(after)));
  }
  return cells;
}

std::vector<std::string> diff_notes(const Diff& diff, std::size_t shown) {
  std::vector<std::string> notes;
  notes.push_back(
      counted(diff.runs_before, "run") + " before, " + counted(diff.runs_after, "run") + " after." +
      (diff.runs_before + diff.runs_after > 2 ? " Figures are those of an average run." : ""));
  notes.emplace_back(diff.runs_before < 2 || diff.runs_after < 2
                         ? "One run on a side cannot separate a small change from noise. Give "
                           "several runs for each side."
                         : "Noise is the 95% margin of error: a smaller change may be chance.");
  if (shown < diff.rows.size())
    notes.push_back(counted(diff.rows.size() - shown, "more row") + " not shown.");
  if (std::any_of(diff.rows.begin(), diff.rows.end(),
                  [](const ScopeDiff& row) { return row.estimated; }))
    notes.emplace_back("~ marks an estimate from sampled calls.");
  if (diff.dropped_before != 0 || diff.dropped_after != 0) {
    notes.push_back(fmt::format("{} dropped before and {} after, and not counted here.",
                                counted(diff.dropped_before, "scope"), diff.dropped_after));
  }
  return notes;
}

}  // namespace formats

std::string to_table(const Diff& diff, const DiffTableOptions& options) {
  const std::size_t shown = formats::rows_to_show(diff, options);
  const auto measures = formats::diff_measures(diff);
  formats::Grid grid(formats::diff_titles(measures), formats::diff_label_columns);
  for (std::size_t i = 0; i < shown; ++i) {
    const int direction = options.color ? formats::direction_of(diff.rows[i]) : 0;
    grid.add(formats::diff_cells(diff.rows[i], measures), direction > 0   ? "\x1b[31m"
                                                          : direction < 0 ? "\x1b[32m"
                                                                          : "");
  }
  std::string out = shown == 0 ? "" : grid.render();
  for (const std::string& note : formats::diff_notes(diff, shown)) (out += note) += '\n';
  return out;
}

std::string to_markdown(const Diff& diff, const DiffTableOptions& options) {
  constexpr std::size_t room_for_rows = 64'000;
  const auto measures = formats::diff_measures(diff);
  const std::vector<std::string> titles = formats::diff_titles(measures);
  std::vector<std::string> rule(titles.size(), "--:");
  std::fill_n(rule.begin(), formats::diff_label_columns, "---");
  std::string out = formats::markdown_table_line(titles) + formats::markdown_table_line(rule);
  std::size_t shown = 0;
  for (; shown < formats::rows_to_show(diff, options); ++shown) {
    std::vector<std::string> cells = formats::diff_cells(diff.rows[shown], measures);
    cells[0] = formats::markdown_code_span(cells[0]);
    const std::string line = formats::markdown_table_line(cells);
    if (out.size() + line.size() > room_for_rows) break;
    out += line;
  }
  out += '\n';
  for (const std::string& note : formats::diff_notes(diff, shown)) (out += note) += '\n';
  return out;
}

RECFN_NAMESPACE_END
