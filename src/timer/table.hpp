// Sorts measurements into tables, rows and columns, for the text, Markdown and SVG forms to draw.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <recfn/timer/compare.hpp>

#include "timer/text.hpp"

RECFN_NAMESPACE_BEGIN
namespace timing {

/// Names are printable, but not yet escaped for any markup.
struct Table {
  struct Cell {
    Measurement measurement;
    std::string number;   ///< The median, in the table's unit.
    std::string warning;  ///< Such as "(! 15%)", or empty.
  };
  struct Row {
    int threads = 1;
    std::string name;
    std::vector<std::optional<Cell>> cells;  ///< One for each column.
  };

  std::string label;
  TimeUnit unit{};
  std::vector<std::string> columns;
  std::vector<Row> rows;           ///< By rising thread count.
  std::vector<std::string> notes;  ///< Lines to go under the table.
};

std::vector<Table> make_tables(const Compare& compare);

}  // namespace timing
RECFN_NAMESPACE_END
