#include "cli/attach/top_view.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <limits>
#include <sstream>

#include "base/site_name.hpp"
#include "base/utf8.hpp"
#include "formats/listing.hpp"
#include "formats/table/grid.hpp"
#include "model/measures.hpp"

RECFN_NAMESPACE_BEGIN
namespace cli {
namespace {

constexpr std::size_t any_width = std::numeric_limits<std::size_t>::max();

struct SortColumn {
  SortBy by;
  std::string_view name;
  std::optional<Measure> measure{};
};

// From left to right.
std::vector<SortColumn> sort_columns(const Summary& summary) {
  std::vector<SortColumn> columns{{SortBy::name, "name"},
                                  {SortBy::calls, "calls"},
                                  {SortBy::total, "time"},
                                  {SortBy::self, "self"}};
  for (const model::MeasureInfo& info : model::all_measures) {
    const auto has_it = [&](const ScopeStats& row) {
      return find_measure(row.measures, info.measure) != nullptr;
    };
    if (std::any_of(summary.rows.begin(), summary.rows.end(), has_it))
      columns.push_back({SortBy::total, info.name, info.measure});
  }
  columns.insert(columns.end(),
                 {{SortBy::mean, "mean"}, {SortBy::p50, "p50"}, {SortBy::p99, "p99"}});
  return columns;
}

// The number of columns if it is none of them.
std::size_t place_of_sort(const std::vector<SortColumn>& columns, const TableOptions& options) {
  const auto found = std::find_if(columns.begin(), columns.end(), [&](const SortColumn& each) {
    return each.by == options.sort_by && each.measure == options.sort_measure;
  });
  return static_cast<std::size_t>(found - columns.begin());
}

std::string readable_rate(double rate) {
  const double unit = rate >= 999.5e3 ? 1e6 : rate >= 9999.5 ? 1e3 : 1;
  const double value = rate / unit;
  const int decimals = value < 9.995 && unit > 1 ? 2 : value < 99.95 ? 1 : 0;
  return fmt::format("{:.{}f}{}", value, decimals, unit == 1e6 ? "M" : unit == 1e3 ? "k" : "");
}

// The cells that rows and nodes of the tree have in common, after the name.
template <class Item>
std::vector<std::string> common_cells(std::string name, const Item& item,
                                      std::chrono::nanoseconds mean, const Summary& summary,
                                      bool with_location) {
  const std::string mark = item.estimated ? "~" : "";
  const double whole = std::max(formats::figure(summary.duration), 1.0);
  const auto figure = [&](model::Unit unit, double amount) {
    if (unit == model::Unit::time) return fmt::format("{}{:.1f}%", mark, 100 * amount / whole);
    return mark + readable_rate(amount * 1e9 / whole);
  };
  std::vector<std::string> cells{
      std::move(name),
      with_location && !item.file.empty()
          ? fmt::format("{}:{}", base::printable(base::file_name_of(item.file)), item.line)
          : "",
      figure(model::Unit::count, static_cast<double>(item.calls)),
      figure(model::Unit::time, formats::figure(item.total)),
      item.self ? figure(model::Unit::time, formats::figure(*item.self)) : "-"};
  for (const model::MeasureInfo& info : model::all_measures) {
    const MeasureStats* amount = find_measure(item.measures, info.measure);
    cells.push_back(amount != nullptr ? figure(info.unit, static_cast<double>(amount->total)) : "");
  }
  cells.push_back(mark + formats::readable_time(mean));
  return cells;
}

std::string cut_to_width(std::string_view text, std::size_t width) {
  if (base::display_width(text) <= width) return std::string(text);
  std::string kept;
  for (std::size_t used = 0; !text.empty();) {
    const std::string_view before = text;
    base::take_character(text);
    const std::string_view character = before.substr(0, before.size() - text.size());
    used += base::display_width(character);
    if (used + 2 > width) break;
    kept += character;
  }
  return kept + "..";
}

std::string in_lower_case(std::string text) {
  for (char& byte : text) byte = static_cast<char>(std::tolower(static_cast<unsigned char>(byte)));
  return text;
}

}  // namespace

void TopView::update(Summary interval) {
  if (!is_paused_) summary_ = std::move(interval);
}

bool TopView::press(const std::string& key) {
  if (edits_filter_) {
    edit_filter(key);
    return true;
  }
  if (key == "s" || key == ">" || key == "\x1b[C") move_sort(true);
  if (key == "S" || key == "<" || key == "\x1b[D") move_sort(false);
  if (key == "r") options_.reverse = !options_.reverse;
  if (key == "t") options_.tree = !options_.tree;
  if (key == "l") options_.locations = !options_.locations;
  if (key == " ") is_paused_ = !is_paused_;
  if (key == "/") edits_filter_ = true;
  if (key == "\x1b") filter_.clear();
  if (key == "j" || key == "\x1b[B") ++first_row_;
  if (key == "k" || key == "\x1b[A") first_row_ -= std::min<std::size_t>(first_row_, 1);
  if (key == "\x1b[6~") first_row_ += page_;
  if (key == "\x1b[5~") first_row_ -= std::min(first_row_, page_);
  return key != "q";
}

void TopView::edit_filter(const std::string& key) {
  first_row_ = 0;
  edits_filter_ = key != "\n" && key != "\r" && key != "\x1b";
  if (key == "\x1b") filter_.clear();
  if (key == "\x7f" || key == "\b") {
    filter_.resize(filter_.empty() ? 0 : base::cut_text(filter_, filter_.size() - 1).size());
  } else if (base::printable(key) == key) {
    filter_ += key;
  }
}

void TopView::move_sort(bool to_right) {
  const std::vector<SortColumn> columns = sort_columns(summary_);
  const std::size_t step = to_right ? 1 : columns.size() - 1;
  const SortColumn& next = columns[(place_of_sort(columns, options_) + step) % columns.size()];
  options_.sort_by = next.by;
  options_.sort_measure = next.measure;
  first_row_ = 0;
}

bool TopView::passes_filter(const std::string& name) const {
  return in_lower_case(name).find(in_lower_case(filter_)) != std::string::npos;
}

std::vector<TopView::Cells> TopView::flat_rows() const {
  TableOptions unlimited = options_;
  unlimited.limit = 0;
  std::vector<Cells> rows;
  for (const ScopeStats* row : formats::list_rows(summary_, unlimited)) {
    if (!passes_filter(row->name) || row->calls == 0) continue;
    Cells& cells =
        rows.emplace_back(common_cells(base::printable(row->name) + (row->async ? " [async]" : ""),
                                       *row, row->mean(), summary_, options_.locations));
    for (const double q : {0.5, 0.99})
      cells.push_back((row->estimated ? "~" : "") + formats::readable_time(row->quantile(q)));
    cells.emplace_back(row->muted ? "muted" : "");
    if (rows.size() == options_.limit) break;
  }
  return rows;
}

// A filter keeps the callers of what it finds.
std::vector<TopView::Cells> TopView::tree_rows() const {
  constexpr std::size_t deepest_indent = 16;
  const std::vector<formats::TreeLine> lines = formats::list_tree(summary_, options_);
  std::vector<bool> kept(lines.size());
  for (std::size_t i = lines.size(); i-- > 0;) {
    if (passes_filter(lines[i].node->name)) kept[i] = true;
    if (kept[i] && lines[i].depth > 0) kept[lines[i].parent] = true;
  }
  std::vector<Cells> rows;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (!kept[i]) continue;
    const CallNode& node = *lines[i].node;
    const std::string indent(2 * std::min(lines[i].depth, deepest_indent), ' ');
    rows.push_back(common_cells(indent + base::printable(node.name), node, formats::mean_of(node),
                                summary_, options_.locations));
  }
  return rows;
}

// Empty if there are no rows.
std::string TopView::grid(std::size_t width) const {
  constexpr std::size_t least_name = 12;
  Cells titles{"Name", "Location", "Calls/s", "Time", "Self"};
  for (const model::MeasureInfo& info : model::all_measures)
    titles.push_back(std::string(info.title) + (info.unit == model::Unit::time ? "" : "/s"));
  titles.insert(titles.end(), {"Mean", "p50", "p99", "Note"});
  std::vector<Cells> rows = formats::shows_tree(summary_, options_) ? tree_rows() : flat_rows();
  const auto render = [&](std::size_t name_width) {
    formats::Grid grid(titles, 2);
    for (Cells cells : rows) {
      cells.resize(titles.size());
      cells[0] = cut_to_width(cells[0], name_width);
      if (width != any_width) cells[1] = cut_to_width(cells[1], formats::Grid::widest_column / 2);
      grid.add(std::move(cells));
    }
    return grid.render();
  };
  if (rows.empty() || width == any_width) return rows.empty() ? "" : render(any_width);
  const std::size_t figures = render(0).find('\n') - titles[0].size();
  return render(
      std::clamp(width - std::min(width, figures), least_name, formats::Grid::widest_column));
}

std::string TopView::heading() const {
  std::string text = process_;
  if (summary_.duration.count() > 0) {
    text +=
        fmt::format(", last {}, overhead {:.1f}%", formats::readable_time(summary_.duration),
                    100 * formats::figure(summary_.overhead) / formats::figure(summary_.duration));
  }
  const std::vector<SortColumn> columns = sort_columns(summary_);
  if (const std::size_t place = place_of_sort(columns, options_); place < columns.size())
    text.append(", sorted by ").append(columns[place].name);
  if (options_.reverse) text += ", reversed";
  if (!filter_.empty()) text += ", filter '" + filter_ + "'";
  return is_paused_ ? text + ", paused" : text;
}

std::string TopView::remarks() const {
  const auto& rows = summary_.rows;
  if (summary_.duration.count() == 0) return "Measuring.";
  std::string text;
  if (summary_.dropped != 0) text += formats::counted(summary_.dropped, "scope") + " dropped. ";
  if (std::none_of(rows.begin(), rows.end(), [](const auto& row) { return row.calls != 0; }))
    return text + "No scope ended in this time.";
  if (std::any_of(rows.begin(), rows.end(), [](const auto& row) { return row.estimated; })) {
    text += options_.tree ? "Sampled scopes are not in the tree. " : "~ marks an estimate. ";
  }
  return text + "100% is one thread's time.";
}

std::string TopView::as_text() const {
  return heading() + '\n' + grid(any_width) + remarks() + "\n\n";
}

std::vector<std::string> TopView::as_screen(std::size_t width, std::size_t height, bool color) {
  constexpr std::size_t fixed_lines = 5;
  std::vector<std::string> table;
  std::istringstream text(grid(width));
  for (std::string line; std::getline(text, line);) table.push_back(line);
  // The titles and a rule, the rows, and another rule.
  table.resize(std::max<std::size_t>(table.size(), 3) - 1);
  const std::size_t rows = table.size() - 2;
  page_ = std::max(height, fixed_lines + 1) - fixed_lines;
  first_row_ = std::min(first_row_, rows - std::min(rows, page_));
  table.erase(table.begin() + 2, table.begin() + 2 + static_cast<std::ptrdiff_t>(first_row_));
  table.resize(2 + page_);

  std::vector<std::string> lines{heading()};
  lines.insert(lines.end(), table.begin(), table.end());
  lines.push_back(rows <= page_ ? remarks()
                                : fmt::format("Rows {} to {} of {}. {}", first_row_ + 1,
                                              first_row_ + page_, rows, remarks()));
  lines.push_back(edits_filter_ ? "Filter: " + filter_ + "_  (Enter keeps it, Esc clears it)"
                                : "q quit  s sort  r reverse  / filter  t tree  l locations  "
                                  "space pause");
  for (std::string& line : lines) line = cut_to_width(line, width);
  if (color) {
    lines[1] = "\x1b[1m" + lines[1] + "\x1b[0m";
    lines.back() = "\x1b[7m" + lines.back() + "\x1b[0m";
  }
  lines.resize(height);
  return lines;
}

}  // namespace cli
RECFN_NAMESPACE_END
