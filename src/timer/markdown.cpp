// Draws comparison tables in GitHub's Markdown, for a pull request or a CI summary.
#include <recfn/timer/compare.hpp>

#include "timer/table.hpp"

RECFN_NAMESPACE_BEGIN
namespace timing {
namespace {

// Besides markup, this breaks what renderers turn into links, emoji and formulas.
std::string markdown_text(std::string_view text) {
  constexpr std::string_view special = "\\`*_[]<>|~&#!$:@";
  std::string escaped;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool starts_address = text[i] == '.' && i >= 3 && text.substr(i - 3, 3) == "www";
    if (starts_address || special.find(text[i]) != special.npos) escaped += '\\';
    escaped += text[i];
  }
  return escaped;
}

std::string markdown_table(const Table& table) {
  const bool show_threads = table.rows.back().threads > 1;
  std::string text = table.label.empty() ? "" : "### " + markdown_text(table.label) + "\n\n";
  text += show_threads ? "| | threads |" : "| |";
  for (const std::string& column : table.columns) text += ' ' + markdown_text(column) + " |";
  text += show_threads ? "\n|:--|--:|" : "\n|:--|";
  for (std::size_t column = 0; column < table.columns.size(); ++column) text += "--:|";
  text += '\n';

  for (const Table::Row& row : table.rows) {
    text += "| " + markdown_text(row.name) + " |";
    if (show_threads) text += ' ' + std::to_string(row.threads) + " |";
    for (const std::optional<Table::Cell>& cell : row.cells) {
      if (cell) text += ' ' + cell->number;
      if (cell && !cell->warning.empty()) text += ' ' + cell->warning;
      text += " |";
    }
    text += '\n';
  }
  for (const std::string& note : table.notes) text += '\n' + note + '\n';
  return text;
}

}  // namespace
}  // namespace timing

std::string to_markdown(const Compare& compare) {
  std::string text;
  for (const timing::Table& table : timing::make_tables(compare)) {
    if (!text.empty()) text += '\n';
    text += timing::markdown_table(table);
  }
  return text;
}

RECFN_NAMESPACE_END
