// Cells of CSV that are safe to open in a spreadsheet.
#pragma once

#include <string>
#include <string_view>

#include "base/namespace.hpp"

RECFN_BASE_BEGIN

/// `text` must hold no control characters but tabs and line breaks.
inline std::string csv_cell(std::string text) {
  // A spreadsheet runs a cell that starts like a formula, even in quotes, unless an apostrophe
  // leads. One that splits at semicolons or tabs does not see these quotes, and starts a cell at
  // each of them, and at each line break.
  for (std::size_t start = 0; start != text.npos;) {
    const std::size_t first = text.find_first_not_of(" \"", start);
    const std::string_view risky = start == 0 ? "=+-@\t\r\n" : "=+-@";
    if (first != text.npos && risky.find(text[first]) != text.npos) text.insert(start, 1, '\'');
    start = text.find_first_of(";\t\r\n", start);
    if (start != text.npos) ++start;
  }
  if (text.find_first_of(",;\"\t\r\n") == text.npos) return text;
  std::string quoted = "\"";
  for (const char byte : text) quoted.append(byte == '"' ? 2 : 1, byte);
  return quoted + '"';
}

RECFN_BASE_END
