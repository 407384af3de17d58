// Draws comparison tables as aligned text, in colour for a terminal.
#include <algorithm>
#include <iostream>
#include <sstream>
#include <utility>

#include <recfn/timer/compare.hpp>

#include "base/terminal.hpp"
#include "timer/table.hpp"

RECFN_NAMESPACE_BEGIN
namespace timing {
namespace {

constexpr std::string_view column_rule = "  |  ";
constexpr std::string_view row_indent = "      ";

std::string spaces(std::size_t count) {
  std::string text(count, ' ');
  return text;
}

std::string centered(const std::string& text, std::size_t text_width, std::size_t width,
                     char fill) {
  const std::size_t spare = width - text_width;
  return std::string(spare / 2, fill) + text + std::string(spare - spare / 2, fill);
}

std::string as_line(std::string text) {
  text.erase(text.find_last_not_of(' ') + 1);
  return text + '\n';
}

std::size_t whole_digits(const std::string& number) {
  return std::min(number.find('.'), number.size());
}

// The widths of a column's parts, so that decimal points and warnings line up.
struct ColumnLayout {
  ColumnLayout(const Table& table, std::size_t column) {
    for (const Table::Row& row : table.rows) {
      const std::optional<Table::Cell>& cell = row.cells[column];
      if (!cell) continue;
      whole = std::max(whole, whole_digits(cell->number));
      fraction = std::max(fraction, cell->number.size() - whole_digits(cell->number));
      if (!cell->warning.empty()) warning = std::max(warning, cell->warning.size() + 1);
    }
    width = std::max(whole + fraction + warning, display_width(table.columns[column]));
  }

  std::string draw(const Table::Cell& cell, std::string_view color) const {
    const std::size_t before = whole - whole_digits(cell.number);
    const std::size_t after = whole + fraction - before - cell.number.size();
    const std::string number =
        color.empty() ? cell.number : std::string(color) + cell.number + "\x1b[0m";
    const std::string mark = cell.warning.empty() ? "" : ' ' + cell.warning;
    return centered(spaces(before) + number + spaces(after) + mark + spaces(warning - mark.size()),
                    whole + fraction + warning, width, ' ');
  }

  std::size_t whole = 0;
  std::size_t fraction = 0;
  std::size_t warning = 0;
  std::size_t width = 0;
};

Seconds best_time(const Table& table, const Table::Row& row, std::size_t column,
                  Compare::Best where) {
  Seconds best = Seconds::max();
  const auto consider = [&best](const std::optional<Table::Cell>& cell) {
    if (cell) best = std::min(best, cell->measurement.median());
  };
  if (where == Compare::Best::in_row) {
    std::for_each(row.cells.begin(), row.cells.end(), consider);
  } else {
    for (const Table::Row& other : table.rows) {
      if (other.threads == row.threads) consider(other.cells[column]);
    }
  }
  return best;
}

std::string_view color_for(Seconds time, Seconds best) {
  if (time <= 1.01 * best) return "\x1b[1;92m";
  if (time <= 1.1 * best) return "\x1b[34m";
  if (time >= 5 * best) return "\x1b[1;31m";
  if (time >= 2 * best) return "\x1b[91m";
  return "";
}

std::string draw_table(const Table& table, bool colored, Compare::Best where) {
  std::size_t name_width = 0;
  for (const Table::Row& row : table.rows)
    name_width = std::max(name_width, display_width(row.name));

  std::vector<ColumnLayout> layouts;
  std::string header = spaces(row_indent.size() + name_width);
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    const std::string& name = table.columns[column];
    header += column_rule;
    header += centered(name, display_width(name), layouts.emplace_back(table, column).width, ' ');
  }

  const auto group_title = [](int threads) { return std::to_string(threads) + " threads: "; };
  const std::string title = table.label.empty() ? "" : ' ' + table.label + ' ';
  const std::size_t width = std::max({display_width(header), display_width(title) + 4,
                                      group_title(table.rows.back().threads).size() + 1});
  std::string text = '[' + centered(title, display_width(title), width - 2, '-') + "]\n";
  if (table.columns.size() > 1 || !table.columns.front().empty()) text += as_line(header);

  int threads = 0;
  for (const Table::Row& row : table.rows) {
    if (std::exchange(threads, row.threads) != row.threads) {
      const std::string group = group_title(threads);
      text += group + std::string(width - group.size(), '-') + '\n';
    }
    std::string line =
        std::string(row_indent) + row.name + spaces(name_width - display_width(row.name));
    for (std::size_t column = 0; column < layouts.size(); ++column) {
      line += column_rule;
      if (const std::optional<Table::Cell>& cell = row.cells[column]) {
        const Seconds time = cell->measurement.median();
        line += layouts[column].draw(
            *cell, colored ? color_for(time, best_time(table, row, column, where)) : "");
      } else {
        line += spaces(layouts[column].width);
      }
    }
    text += as_line(std::move(line));
  }
  text += '\n';
  for (const std::string& note : table.notes) text += note + '\n';
  return text;
}

std::string draw_tables(const Compare& compare, bool colored) {
  std::string text;
  for (const Table& table : make_tables(compare)) {
    if (!text.empty()) text += '\n';
    text += draw_table(table, colored, compare.style().best);
  }
  return text;
}

bool stream_wants_color(const std::ostream& out) {
  if (dynamic_cast<const std::stringbuf*>(out.rdbuf()) != nullptr) return false;
  if (&out == &std::cout) return base::wants_color(stdout);
  return (&out == &std::cerr || &out == &std::clog) && base::wants_color(stderr);
}

}  // namespace
}  // namespace timing

std::string to_table(const Compare& compare) {
  return timing::draw_tables(compare, compare.style().color == Compare::Color::always);
}

std::ostream& operator<<(std::ostream& out, const Compare& compare) {
  const Compare::Color when = compare.style().color;
  const bool colored = when == Compare::Color::always ||
                       (when == Compare::Color::automatic && timing::stream_wants_color(out));
  return out << '\n' << timing::draw_tables(compare, colored);
}

RECFN_NAMESPACE_END
