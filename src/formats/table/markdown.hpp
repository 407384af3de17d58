// Cells and lines of a table in GitHub's Markdown.
#pragma once

#include <recfn/detail/config.hpp>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

RECFN_NAMESPACE_BEGIN
namespace formats {

/// In a code span nothing is markup, a link or a mention. Only a bar still ends the cell.
inline std::string markdown_code_span(std::string_view text) {
  std::size_t longest = 0;
  std::size_t run = 0;
  std::string inner;
  for (const char byte : text) {
    longest = std::max(longest, run = byte == '`' ? run + 1 : 0);
    // Parsers disagree on a backslash before an escaped bar, so a space parts them.
    if (byte == '|') inner += !inner.empty() && inner.back() == '\\' ? " \\" : "\\";
    inner += byte;
  }
  const std::string fence(longest + 1, '`');
  const char* pad = longest != 0 || inner.empty() ? " " : "";
  return fence + pad + inner + pad + fence;
}

inline std::string markdown_table_line(const std::vector<std::string>& cells) {
  std::string line = "|";
  for (const std::string& cell : cells) line.append(" ").append(cell).append(" |");
  return line + '\n';
}

}  // namespace formats
RECFN_NAMESPACE_END
