// Columns and readable figures, for every table that a terminal shows.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "base/units.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {

/// Three significant digits, in the unit that suits them.
inline std::string readable_time(std::chrono::nanoseconds time) {
  if (time.count() < 1000) return fmt::format("{} ns", time.count());
  // A time that rounds to 1000 takes the next unit.
  const base::TimeUnit unit = base::unit_for(time * (1000 / 999.5));
  const double value = static_cast<double>(time.count()) / std::round(unit.seconds * 1e9);
  return fmt::format("{:.{}f} {}", value, value < 9.995 ? 2 : value < 99.95 ? 1 : 0, unit.symbol);
}

inline std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

/// Aligned columns. One in which every cell is empty is left out.
class Grid {
 public:
  /// A wider cell takes a line of its own.
  static constexpr std::size_t widest_column = 60;

  /// The first `labels` columns hold text, and the rest figures.
  Grid(std::vector<std::string> titles, std::size_t labels) : labels_(labels) {
    lines_.push_back(std::move(titles));
  }

  /// `style` is a terminal's escape sequence for the whole line.
  void add(std::vector<std::string> cells, std::string_view style = {}) {
    lines_.push_back(std::move(cells));
    styles_.push_back(style);
  }

  std::string render() const {
    std::vector<std::size_t> widths(lines_[0].size());
    std::size_t rule = 0;
    for (std::size_t column = 0; column < widths.size(); ++column) {
      widths[column] = width_of(column);
      if (widths[column] != 0) rule += widths[column] + (column == 0 ? 0 : gap);
    }
    std::string out;
    for (const std::vector<std::string>& line : lines_) {
      const std::string_view style = styles_[static_cast<std::size_t>(&line - lines_.data())];
      append_line(out += style, line, widths);
      if (!style.empty()) out.insert(out.size() - 1, "\x1b[0m");
      if (&line == lines_.data()) out.append(rule, '-') += '\n';
    }
    out.append(rule, '-') += '\n';
    return out;
  }

 private:
  static constexpr std::size_t gap = 2;

  std::size_t width_of(std::size_t column) const {
    std::size_t width = 0;
    bool used = column == 0;
    for (const std::vector<std::string>& line : lines_) {
      const std::size_t cell = base::display_width(line[column]);
      if (cell <= widest_column) width = std::max(width, cell);
      used |= &line != lines_.data() && !line[column].empty();
    }
    return used ? width : 0;
  }

  void append_line(std::string& out, const std::vector<std::string>& cells,
                   const std::vector<std::size_t>& widths) const {
    std::size_t edge = 0;
    for (std::size_t column = 0; column < cells.size(); ++column) {
      if (widths[column] == 0) continue;
      if (column != 0) out.append(gap, ' ');
      edge += widths[column] + (column == 0 ? 0 : gap);
      const std::size_t width = base::display_width(cells[column]);
      if (width > widths[column]) {
        // A long name is neither cut nor allowed to widen every line: its row goes on below it.
        (out += cells[column]).append(1, '\n').append(edge, ' ');
      } else if (column < labels_) {
        (out += cells[column]).append(widths[column] - width, ' ');
      } else {
        out.append(widths[column] - width, ' ') += cells[column];
      }
    }
    out.erase(out.find_last_not_of(' ') + 1) += '\n';
  }

  std::size_t labels_;
  std::vector<std::vector<std::string>> lines_;
  std::vector<std::string_view> styles_ = std::vector<std::string_view>(1);
};

}  // namespace formats
RECFN_NAMESPACE_END
